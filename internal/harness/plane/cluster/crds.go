package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
)

const crdKind = "CustomResourceDefinition.apiextensions.k8s.io"

func dropConversionWebhook(crd object) (dropped bool) {
	strategy, _, _ := unstructured.NestedString(crd.Object, "spec", "conversion", "strategy")
	if strategy != string(apiextensionsv1.WebhookConverter) {
		return false
	}
	unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
	return true
}

func (c *Cluster) installCRDs(ctx context.Context, crds []object) error {
	client := c.crds()
	for _, crd := range crds {
		crd.SetNamespace("")
		c.crdVersions.Store(crd.GetName(), versionsOf(crd))
		if err := apply(ctx, client, crd); err != nil {
			return fmt.Errorf("install %s: %w", describe(crd), err)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, crd := range crds {
		group.Go(func() error {
			established, err := c.establish(ctx, client, crd.GetName())
			if err == nil {
				err = c.warm(ctx, established)
			}
			if err != nil {
				return fmt.Errorf("install %s: %w", describe(crd), err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (c *Cluster) crds() dynamic.ResourceInterface {
	return c.Dynamic.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
}

// versionsOf returns a CRD's versions and their schemas, as JSON.
func versionsOf(crd object) string {
	versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	encoded, _ := json.Marshal(versions) // It was decoded from JSON or YAML.
	return string(encoded)
}

// ClearCRDs deletes the installed CRDs that are in the way of the next manifests: those that are installed with other
// versions, which an update may not take back, and those among the unwanted that the next do not have.
func (c *Cluster) ClearCRDs(ctx context.Context, next, unwanted []map[string]any) error {
	wanted := map[string]any{}
	for i, manifest := range slices.Concat(unwanted, next) {
		if o := (&unstructured.Unstructured{Object: manifest}); groupKind(o) == crdKind {
			if wanted[o.GetName()] = nil; i >= len(unwanted) {
				wanted[o.GetName()] = versionsOf(o)
			}
		}
	}
	for name, versions := range wanted {
		if installed, isInstalled := c.crdVersions.Load(name); isInstalled && installed != versions {
			if err := c.deleteCRD(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteCRD returns when discovery no longer lists the CRD's resource.
func (c *Cluster) deleteCRD(ctx context.Context, name string) error {
	if err := c.crds().Delete(ctx, name, metav1.DeleteOptions{}); ignoreNotFound(err) != nil {
		return err
	}
	c.crdVersions.Delete(name)
	resource := schema.ParseGroupResource(name)
	return c.await(ctx, "the CRD "+name+" to go", func(ctx context.Context) (bool, error) {
		if _, err := c.crds().Get(ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return false, err
		}
		// A group that fails is one that is going.
		_, served, failure := c.Typed.Discovery().ServerGroupsAndResources()
		return failure == nil && !slices.ContainsFunc(served, func(list *metav1.APIResourceList) bool {
			return strings.HasPrefix(list.GroupVersion, resource.Group+"/") &&
				slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource })
		}), nil
	})
}

// establish waits until the CRD is established, and then backdates that condition. For five seconds after it, the API
// server delays every create by two seconds, to let other API servers catch up, and there are none here.
func (c *Cluster) establish(ctx context.Context, client dynamic.ResourceInterface, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	var crd *apiextensionsv1.CustomResourceDefinition
	err := c.await(ctx, "it to be established", func(ctx context.Context) (bool, error) {
		live, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		crd = &apiextensionsv1.CustomResourceDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, crd); err != nil {
			return false, err
		}
		for i, condition := range crd.Status.Conditions {
			if condition.Type == apiextensionsv1.NamesAccepted && condition.Status == apiextensionsv1.ConditionFalse {
				return false, fmt.Errorf("its names were refused: %s", condition.Message)
			}
			if condition.Type == apiextensionsv1.Established && condition.Status == apiextensionsv1.ConditionTrue {
				return backdate(ctx, client, crd, &crd.Status.Conditions[i].LastTransitionTime)
			}
		}
		return false, nil
	})
	return crd, err
}

func backdate(ctx context.Context, client dynamic.ResourceInterface, crd *apiextensionsv1.CustomResourceDefinition, since *metav1.Time) (bool, error) {
	if time.Since(since.Time) >= time.Minute {
		return true, nil
	}
	since.Time = since.Add(-time.Minute)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
	if err != nil {
		return false, err
	}
	_, err = client.UpdateStatus(ctx, &unstructured.Unstructured{Object: content}, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) {
		return false, nil
	}
	return true, err
}

// warm waits until each served version is discoverable and can be watched. The first watch starts the server's cache
// and is refused with 429 meanwhile, which a subject would take for a fault.
func (c *Cluster) warm(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	resource := schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}
	c.storedVersions.Delete(resource)
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		if version.Storage && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
			c.storedVersions.Store(resource, version.Name)
		}
		err := c.await(ctx, "version "+version.Name+" to be served", func(ctx context.Context) (bool, error) {
			_, err := c.Mapper.RESTMapping(kind, version.Name)
			if err == nil {
				err = c.tryWatch(ctx, crd.Spec.Group, version.Name, crd.Spec.Names.Plural)
			}
			if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsTooManyRequests(err) {
				return false, nil
			}
			return true, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// tryWatch opens a watch once, without the retry in which a client would sleep for a second of Retry-After.
func (c *Cluster) tryWatch(ctx context.Context, group, version, resource string) error {
	stream, err := c.Typed.Discovery().RESTClient().Get().AbsPath("/apis", group, version, resource).
		Param("watch", "true").Param("resourceVersion", "0").MaxRetries(0).Stream(ctx)
	if err != nil {
		return err
	}
	return stream.Close()
}

// AsStored returns the resource in a version that needs no conversion webhook, whose process may have gone.
func (c *Cluster) AsStored(resource schema.GroupVersionResource) schema.GroupVersionResource {
	if stored, converts := c.storedVersions.Load(resource.GroupResource()); converts {
		resource.Version = stored.(string)
	}
	return resource
}
