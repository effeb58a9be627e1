package cluster

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/kubechurn/kubechurn/internal/fakes"
)

const parallelDeletes = 32

// remainingResource picks the resources out of the message of a NamespaceContentRemaining condition.
var remainingResource = regexp.MustCompile(`(\S+) has \d+ resource instances`)

// ForceDelete deletes the namespaces, strips every finalizer that holds them, and waits until they are gone.
// Missing ones are fine.
func (c *Cluster) ForceDelete(ctx context.Context, namespaces ...string) error {
	if c.fakes == nil && len(namespaces) > 0 {
		running, err := fakes.Start(ctx, c.Config, fakes.Options{}) // nothing else would empty them
		if err != nil {
			return err
		}
		defer running.Stop()
	}
	// All are deleted before any is waited for, so that the namespace controller can check them together.
	if err := forEach(ctx, namespaces, c.deleteNamespace); err != nil {
		return err
	}
	return forEach(ctx, namespaces, c.awaitForcedDeletion)
}

// Discard is ForceDelete for when no subject is watching, and costs far less. See fakes.Fakes.Discard.
func (c *Cluster) Discard(ctx context.Context, namespaces ...string) error {
	return c.fakes.Discard(ctx, namespaces...)
}

func forEach(ctx context.Context, namespaces []string, do func(context.Context, string) error) error {
	var group errgroup.Group
	group.SetLimit(parallelDeletes)
	for _, name := range namespaces {
		group.Go(func() error {
			if err := ignoreNotFound(do(ctx, name)); err != nil {
				return fmt.Errorf("force the deletion of namespace %s: %w", name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (c *Cluster) deleteNamespace(ctx context.Context, name string) error {
	for {
		// A namespace's deletion conflicts with any write that overtakes it.
		if err := c.Typed.CoreV1().Namespaces().Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsConflict(err) {
			return err
		}
	}
}

// awaitForcedDeletion keeps removing the finalizers that hold the namespace, until it is gone.
func (c *Cluster) awaitForcedDeletion(ctx context.Context, name string) error {
	for began := time.Now(); ; {
		ns, err := c.Typed.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err != nil || ns.DeletionTimestamp == nil { // gone, or already made anew
			return err
		}
		if time.Since(began) > waitTimeout {
			return fmt.Errorf("still there after %s: %v", waitTimeout, ns.Status.Conditions)
		}
		if err := c.removeFinalizers(ctx, ns); ignoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return err
		}
		if gone, err := c.awaitChange(ctx, ns); gone || err != nil {
			return err
		}
	}
}

// removeFinalizers strips the finalizers from the namespace and from its remaining objects. It leaves the "kubernetes"
// finalizer to the namespace controller, since the objects would otherwise stay behind.
func (c *Cluster) removeFinalizers(ctx context.Context, ns *corev1.Namespace) error {
	foreign := func(f corev1.FinalizerName) bool { return f != corev1.FinalizerKubernetes }
	if slices.ContainsFunc(ns.Spec.Finalizers, foreign) {
		ns.Spec.Finalizers = slices.DeleteFunc(ns.Spec.Finalizers, foreign)
		if _, err := c.Typed.CoreV1().Namespaces().Finalize(ctx, ns, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	if len(ns.Finalizers) > 0 {
		if err := stripFinalizers(ctx, c.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")), ns.Name); err != nil {
			return err
		}
	}
	for _, condition := range ns.Status.Conditions {
		if condition.Type != corev1.NamespaceContentRemaining {
			continue
		}
		for _, match := range remainingResource.FindAllStringSubmatch(condition.Message, -1) {
			if err := c.stripAllFinalizers(ctx, ns.Name, schema.ParseGroupResource(match[1])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cluster) stripAllFinalizers(ctx context.Context, namespace string, held schema.GroupResource) error {
	resource := held.WithVersion("v1")
	if held.Group != "" {
		versions, err := c.Mapper.ResourcesFor(held.WithVersion(""))
		if err != nil {
			return err
		}
		resource = c.AsStored(versions[0])
	}
	client := c.Dynamic.Resource(resource).Namespace(namespace)
	list, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		if len(item.GetFinalizers()) == 0 {
			continue
		}
		if err := stripFinalizers(ctx, client, item.GetName()); err != nil {
			return err
		}
	}
	return nil
}

// awaitChange returns when the namespace changes, or after a second, since its contents can change without it.
func (c *Cluster) awaitChange(ctx context.Context, ns *corev1.Namespace) (gone bool, err error) {
	changes, err := c.Typed.CoreV1().Namespaces().Watch(ctx, metav1.SingleObject(ns.ObjectMeta))
	if err != nil {
		return false, err
	}
	defer changes.Stop()
	select {
	case event := <-changes.ResultChan():
		return event.Type == watch.Deleted, nil
	case <-time.After(time.Second):
		return false, nil
	}
}

func stripFinalizers(ctx context.Context, client dynamic.ResourceInterface, name string) error {
	_, err := client.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	return ignoreNotFound(err)
}
