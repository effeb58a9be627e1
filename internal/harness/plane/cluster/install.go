package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

type object = *unstructured.Unstructured

// Installed describes what Install did.
type Installed struct {
	// Skipped names what was left out, each with its reason.
	Skipped []string
}

// Install applies CRDs and manifests, and returns when the CRDs can be used and RBAC is in effect. It creates missing
// namespaces, and leaves out what cannot work without nodes or belongs to an add-on that is not installed.
// It may be called again with the same objects, which it does not modify.
func (c *Cluster) Install(ctx context.Context, crds, manifests []map[string]any) (Installed, error) {
	return c.InstallConverting(ctx, slices.Concat(crds, manifests), func(map[string]any) bool { return false })
}

// InstallConverting is Install, but keeps each conversion webhook whose clientConfig is served.
func (c *Cluster) InstallConverting(ctx context.Context, manifests []map[string]any, isServed func(clientConfig map[string]any) bool) (Installed, error) {
	var installed Installed
	objects, err := decode(manifests)
	if err != nil {
		return installed, err
	}
	var definitions, others []object
	for _, o := range objects {
		switch groupKind(o) {
		case crdKind:
			if config, _, _ := unstructured.NestedMap(o.Object, "spec", "conversion", "webhook", "clientConfig"); !isServed(config) && dropConversionWebhook(o) {
				installed.Skipped = append(installed.Skipped, describe(o)+" (only its conversion webhook)")
			}
			definitions = append(definitions, o)
		case "Namespace":
			others = slices.Insert(others, 0, o)
		default:
			others = append(others, o)
		}
	}
	if err := c.installCRDs(ctx, definitions); err != nil {
		return installed, err
	}
	for _, o := range others {
		reason, err := c.installOne(ctx, o)
		if err != nil {
			return installed, fmt.Errorf("install %s: %w", describe(o), err)
		}
		if reason != "" {
			installed.Skipped = append(installed.Skipped, describe(o)+" ("+reason+")")
		}
	}
	return installed, c.settleRBAC(ctx, others)
}

// Uninstall removes what Install made of the manifests, finalizers notwithstanding, except CRDs and namespaces.
// It returns when their RBAC has ceased to apply.
func (c *Cluster) Uninstall(ctx context.Context, manifests []map[string]any) error {
	objects, err := decode(manifests)
	if err != nil {
		return err
	}
	for _, o := range slices.Backward(objects) {
		if kind := groupKind(o); kind == crdKind || kind == "Namespace" || reasonToSkip(o) != "" {
			continue
		}
		if err := c.uninstallOne(ctx, o); err != nil {
			return fmt.Errorf("uninstall %s: %w", describe(o), err)
		}
	}
	return c.settleRBAC(ctx, objects)
}

func (c *Cluster) installOne(ctx context.Context, o object) (skipped string, err error) {
	if reason := reasonToSkip(o); reason != "" {
		// The subject stands in for the workload, and may expect its namespace.
		return reason, c.ensureNamespace(ctx, o.GetNamespace())
	}
	client, err := c.clientFor(o)
	if meta.IsNoMatchError(err) && c.lacksGroup(o.GroupVersionKind().Group) {
		return "no CRD defines its API group", nil
	}
	if err != nil {
		return "", err
	}
	if err := c.ensureNamespace(ctx, o.GetNamespace()); err != nil {
		return "", err
	}
	return "", c.await(ctx, "its namespace to accept it", func(ctx context.Context) (bool, error) {
		err := apply(ctx, client, o)
		if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			// Admission may still remember a deleted namespace of the same name.
			return false, c.ensureNamespace(ctx, o.GetNamespace())
		}
		return true, err
	})
}

func (c *Cluster) uninstallOne(ctx context.Context, o object) error {
	client, err := c.clientFor(o)
	if meta.IsNoMatchError(err) {
		return nil
	}
	if err != nil {
		return err
	}
	err = client.Delete(ctx, o.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if err != nil {
		return ignoreNotFound(err)
	}
	return stripFinalizers(ctx, client, o.GetName())
}

func apply(ctx context.Context, client dynamic.ResourceInterface, o object) error {
	_, err := client.Apply(ctx, o.GetName(), o, metav1.ApplyOptions{FieldManager: "kubechurn", Force: true})
	return secret.OfObject(o.Object).MaskError(err)
}

// clientFor returns the client for an object. It also sets the object's namespace: "default" if it needs one, and none
// if it is cluster-scoped.
func (c *Cluster) clientFor(o object) (dynamic.ResourceInterface, error) {
	gvk := o.GroupVersionKind()
	mapping, err := c.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		o.SetNamespace("")
	} else if o.GetNamespace() == "" {
		o.SetNamespace(metav1.NamespaceDefault)
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(o.GetNamespace()), nil
}

// lacksGroup reports whether the API group is unknown altogether. That tells an add-on's object, such as a
// ServiceMonitor, from a misspelt kind or version.
func (c *Cluster) lacksGroup(group string) bool {
	groups, err := c.Typed.Discovery().ServerGroups()
	return err == nil && !scheme.Scheme.IsGroupRegistered(group) &&
		!slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
}

func (c *Cluster) ensureNamespace(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	namespaces := c.Typed.CoreV1().Namespaces()
	ns, err := namespaces.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil
		}
	case err == nil && ns.DeletionTimestamp != nil:
		return fmt.Errorf("namespace %s is being deleted", name)
	}
	return err
}

func reasonToSkip(o object) string {
	switch groupKind(o) {
	case "Pod", "ReplicationController", "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps",
		"Job.batch", "CronJob.batch":
		return "a workload"
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io":
		return "a webhook configuration"
	case "APIService.apiregistration.k8s.io":
		return "an aggregated API"
	}
	return ""
}

// decode copies documents into objects, through JSON so that numbers of any Go type will do, and unpacks Lists.
func decode(documents []map[string]any) ([]object, error) {
	var objects []object
	for i, document := range documents {
		if len(document) == 0 {
			continue
		}
		decoded, err := decodeOne(document)
		if err != nil {
			return nil, fmt.Errorf("manifest %d: %w", i+1, err)
		}
		objects = append(objects, decoded...)
	}
	for _, o := range objects {
		if o.GetName() == "" && o.GetGenerateName() != "" {
			// The name follows from the content, so that installing again and uninstalling find the same object.
			content, _ := o.MarshalJSON()
			o.SetName(fmt.Sprintf("%s%05x", o.GetGenerateName(), crc32.ChecksumIEEE(content)>>12))
		}
		if o.GetName() == "" {
			return nil, fmt.Errorf("a %s among the manifests has no metadata.name", o.GetKind())
		}
		// Output of `kubectl get` carries what only its own cluster accepts.
		o.SetResourceVersion("")
		o.SetUID("")
		o.SetManagedFields(nil)
		delete(o.Object, "status")
	}
	return objects, nil
}

func decodeOne(document map[string]any) ([]object, error) {
	for _, field := range []string{"apiVersion", "kind"} {
		if value, _ := document[field].(string); value == "" {
			return nil, fmt.Errorf("%s is missing", field)
		}
	}
	data, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	decoded, err := runtime.Decode(unstructured.UnstructuredJSONScheme, data)
	if err != nil {
		return nil, err
	}
	list, isList := decoded.(*unstructured.UnstructuredList)
	if !isList {
		return []object{decoded.(object)}, nil
	}
	var items []object
	for i := range list.Items {
		items = append(items, &list.Items[i])
	}
	return items, nil
}

func groupKind(o object) string { return o.GroupVersionKind().GroupKind().String() }

func describe(o object) string {
	if o.GetNamespace() == "" {
		return o.GetKind() + " " + o.GetName()
	}
	return o.GetKind() + " " + o.GetNamespace() + "/" + o.GetName()
}
