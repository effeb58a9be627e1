package site

import (
	"context"
	"errors"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

var errNameTaken = errors.New("the name is taken by an object that the Site does not control")

// writeError says that a child could not be created, updated or replaced.
type writeError struct {
	child client.Object
	cause error
}

func (e *writeError) Error() string {
	return fmt.Sprintf("writing %T %s: %v", e.child, e.child.GetName(), e.cause)
}

func (e *writeError) Unwrap() error { return e.cause }

func (s *Site) child(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name + suffix}
}

func (s *Site) childLabels() map[string]string {
	return map[string]string{"app.kubernetes.io/managed-by": "site", "app.kubernetes.io/instance": s.Name}
}

// selectChildren also finds what others have made with the same labels.
func (s *Site) selectChildren() *client.ListOptions {
	return &client.ListOptions{Namespace: s.Namespace, LabelSelector: labels.SelectorFromSet(s.childLabels())}
}

// write creates or updates a child. It calls fill before it makes the Site the child's controller.
func (r *reconciler) write(ctx context.Context, site *Site, child client.Object, fill func()) error {
	isFilled := false
	_, err := controllerutil.CreateOrUpdate(ctx, r, child, func() error {
		if child.GetUID() != "" && !r.mayWrite(site, child) {
			return fmt.Errorf("%T %s: %w", child, child.GetName(), errNameTaken)
		}
		kept := child.GetLabels()
		if r.ReplacesLabels {
			maps.DeleteFunc(kept, func(key, _ string) bool { return key != componentLabel })
		}
		child.SetLabels(labels.Merge(kept, site.childLabels()))
		fill()
		isFilled = true
		return controllerutil.SetControllerReference(site, child, r.Scheme())
	})
	if err != nil && isFilled {
		return &writeError{child, err}
	}
	return err
}

func (r *reconciler) mayWrite(site *Site, child client.Object) bool {
	return metav1.IsControlledBy(child, site) || r.Adopts && metav1.GetControllerOf(child) == nil && child.GetDeletionTimestamp() == nil
}

// discard deletes that very object, and no later one of its name.
func (r *reconciler) discard(ctx context.Context, child client.Object) error {
	if child.GetDeletionTimestamp() != nil {
		return nil
	}
	// Without the policy, a Job would leave its Pods behind.
	return client.IgnoreNotFound(r.Delete(ctx, child, client.Preconditions{UID: new(child.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}
