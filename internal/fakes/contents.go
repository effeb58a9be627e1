package fakes

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// deleteAgainAfter is how often the real namespace controller deletes what finalizers hold.
const deleteAgainAfter = 8 * time.Second

var inBackground = metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}

// deleteContents sends what the real controller sends, for the kinds of which the namespace has objects.
func (c *namespaceController) deleteContents(ctx context.Context, ns *corev1.Namespace, contents []*object) error {
	// Pods go first, so that none outlives a policy that guards it. The rest does not wait for Pods that are refused.
	pods := slices.DeleteFunc(slices.Clone(contents), isNotPod)
	err := c.deleteKinds(ctx, pods)
	if len(pods) == 0 || err != nil {
		err = errors.Join(err, c.deleteKinds(ctx, slices.DeleteFunc(slices.Clone(contents), func(o *object) bool { return !isNotPod(o) })))
	}
	// The fake kubelet leaves a terminating namespace alone, so the Pods' end is confirmed here.
	stopping := slices.DeleteFunc(pods, func(o *object) bool { return !o.isInGracePeriod() })
	err = errors.Join(err, inParallel(workers, stopping, func(o *object) error { return o.deleteAtOnce(ctx) }))
	return errors.Join(err, c.reportHeld(ctx, ns, contents, err))
}

// next returns the contents whose turn it is: the Pods, while there are any.
func next(contents []*object) []*object {
	if pods := slices.DeleteFunc(slices.Clone(contents), isNotPod); len(pods) > 0 {
		return pods
	}
	return contents
}

func isNotPod(o *object) bool { return o.kind.resource.GroupResource() != corev1.Resource("pods") }

func (c *namespaceController) deleteKinds(ctx context.Context, contents []*object) error {
	byKind := map[*kind][]*object{}
	for _, o := range contents {
		if o.isDue() {
			byKind[o.kind] = append(byKind[o.kind], o)
		}
	}
	return inParallel(censusParallelism, slices.Collect(maps.Values(byKind)), func(objects []*object) error {
		client := c.contents.Resource(objects[0].kind.resource).Namespace(objects[0].Namespace)
		err := client.DeleteCollection(ctx, inBackground, metav1.ListOptions{})
		if apierrors.IsMethodNotSupported(err) || apierrors.IsNotFound(err) {
			err = inParallel(workers, objects, func(o *object) error { return ignoreNotFound(client.Delete(ctx, o.Name, inBackground)) })
		}
		if err != nil {
			return err
		}
		for _, o := range objects {
			o.purgedAt.Store(new(time.Now()))
		}
		return nil
	})
}

// reportHeld says in the conditions of ns, unless that is nil, what failed or what finalizers hold back.
func (c *namespaceController) reportHeld(ctx context.Context, ns *corev1.Namespace, contents []*object, failure error) error {
	if failure == nil {
		contents = next(contents)
	}
	unsettled := slices.ContainsFunc(contents, func(o *object) bool { return o.DeletionTimestamp == nil || len(o.Finalizers) == 0 })
	if ns == nil || unsettled && failure == nil {
		return nil // the deletions' events bring the namespace back
	}
	c.toPurge.AddAfter(ns.Name, deleteAgainAfter)
	_, err := c.report(ctx, ns, contents, failure)
	return err
}

func (o *object) needsRequest() bool { return o.isDue() || o.isInGracePeriod() }

func (o *object) isDue() bool {
	last := o.purgedAt.Load()
	return last == nil || time.Since(*last) >= deleteAgainAfter
}

func (o *object) isInGracePeriod() bool {
	return o.DeletionGracePeriodSeconds != nil && *o.DeletionGracePeriodSeconds > 0
}

// deleteAtOnce is for the deletions that are not the real namespace controller's, so it does not use that one's account.
func (o *object) deleteAtOnce(ctx context.Context) error {
	if !o.needsRequest() {
		return nil
	}
	options := inBackground
	options.Preconditions, options.GracePeriodSeconds = &metav1.Preconditions{UID: &o.UID}, new(int64(0))
	if err := o.kind.client.Namespace(o.Namespace).Delete(ctx, o.Name, options); ignoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return err
	}
	o.purgedAt.Store(new(time.Now()))
	return nil
}
