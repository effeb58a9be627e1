package fakes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ownerState is what an owner reference turns out to point at.
type ownerState int

const (
	ownerPresent ownerState = iota
	ownerGone
	ownerWaiting // deleted in the foreground, and waiting for its dependents
)

// collector is the garbage collector.
type collector struct {
	catalog     *catalog
	graph       *graph
	terminating func(namespace string) bool
	queue       queue[types.UID]
}

func startCollector(run *runner, kinds *catalog, objects *graph, terminating func(string) bool) *collector {
	c := &collector{catalog: kinds, graph: objects, terminating: terminating, queue: newQueue[types.UID](run)}
	work(run, c.queue, c.handle)
	return c
}

func (c *collector) observe(before, after *object) {
	if before != nil {
		for _, ref := range before.OwnerReferences {
			if owner := c.graph.get(ref.UID); owner != nil && owner.DeletionTimestamp != nil {
				c.queue.Add(ref.UID)
			}
		}
	}
	switch {
	case after == nil:
		c.queueDependents(before.UID)
	case after.deletingWith(metav1.FinalizerDeleteDependents):
		c.queueDependents(after.UID)
		c.queue.Add(after.UID)
	case len(after.OwnerReferences) > 0 || after.DeletionTimestamp != nil:
		c.queue.Add(after.UID)
	}
}

func (c *collector) queueDependents(owner types.UID) {
	for _, dependent := range c.graph.dependents(owner) {
		c.queue.Add(dependent.UID)
	}
}

func (c *collector) handle(ctx context.Context, uid types.UID) error {
	switch o := c.graph.get(uid); {
	case o == nil:
		return nil
	case o.deletingWith(metav1.FinalizerOrphanDependents):
		return c.orphanDependents(ctx, o)
	case o.deletingWith(metav1.FinalizerDeleteDependents):
		return c.awaitDependents(ctx, o)
	case o.DeletionTimestamp != nil || c.terminating(o.Namespace): // on its way out anyway
		return nil
	default:
		return c.collect(ctx, o)
	}
}

// collect deletes an object that has lost all its owners, and drops its references to lost ones if it has not.
func (c *collector) collect(ctx context.Context, o *object) error {
	var kept []metav1.OwnerReference
	awaited := false
	for _, ref := range o.OwnerReferences {
		state, err := c.stateOf(ctx, o, ref)
		if err != nil {
			return err
		}
		if state == ownerPresent {
			kept = append(kept, ref)
		}
		awaited = awaited || state == ownerWaiting
	}
	if len(kept) == len(o.OwnerReferences) {
		return nil
	}
	if len(kept) > 0 {
		return o.patch(ctx, "ownerReferences", kept)
	}
	policy := metav1.DeletePropagationBackground
	switch dependents := c.graph.dependents(o.UID); {
	case awaited && len(dependents) > 0:
		if mayBeCycle(o, dependents) {
			return o.patch(ctx, "ownerReferences", unblocked(o.OwnerReferences)) // its event brings the object back
		}
		policy = metav1.DeletePropagationForeground
	case slices.Contains(o.Finalizers, metav1.FinalizerOrphanDependents):
		policy = metav1.DeletePropagationOrphan
	case slices.Contains(o.Finalizers, metav1.FinalizerDeleteDependents):
		policy = metav1.DeletePropagationForeground
	}
	// The version guards an object that has been orphaned or adopted since this state.
	return ignoreNotFound(o.kind.client.Namespace(o.Namespace).Delete(ctx, o.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &o.UID, ResourceVersion: &o.ResourceVersion}, PropagationPolicy: &policy,
	}))
}

// mayBeCycle reports whether o blocks an owner while one of its own dependents is already waiting in turn.
func mayBeCycle(o *object, dependents []*object) bool {
	return slices.ContainsFunc(o.OwnerReferences, blocks) &&
		slices.ContainsFunc(dependents, func(d *object) bool { return d.deletingWith(metav1.FinalizerDeleteDependents) })
}

func blocks(ref metav1.OwnerReference) bool {
	return ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion
}

func unblocked(refs []metav1.OwnerReference) []metav1.OwnerReference {
	refs = slices.Clone(refs)
	for i := range refs {
		refs[i].BlockOwnerDeletion = new(false)
	}
	return refs
}

// stateOf believes the graph that an owner is there, or was deleted. It asks the server about any other.
func (c *collector) stateOf(ctx context.Context, dependent *object, ref metav1.OwnerReference) (ownerState, error) {
	owner := c.graph.get(ref.UID)
	if owner == nil || owner.Name != ref.Name || !owner.kind.is(ref) || owner.kind.namespaced && owner.Namespace != dependent.Namespace {
		k := c.catalog.kindOf(ref)
		if k == nil {
			return 0, fmt.Errorf("unknown kind %s", ref.Kind) // its CRD may be yet to come
		}
		namespace := ""
		if k.namespaced {
			if namespace = dependent.Namespace; namespace == "" {
				return ownerPresent, nil // a reference that cannot be resolved is never collected
			}
		}
		if _, isDeleted := c.graph.deleted.Get(ref.UID); isDeleted {
			return ownerGone, nil
		}
		live, err := k.client.Namespace(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && live.UID != ref.UID {
			return ownerGone, nil
		}
		if err != nil {
			return 0, err
		}
		owner = newObject(k, live)
	}
	if owner.deletingWith(metav1.FinalizerDeleteDependents) {
		return ownerWaiting, nil
	}
	return ownerPresent, nil
}

// awaitDependents lets an owner that is deleted in the foreground go once nothing blocks it.
func (c *collector) awaitDependents(ctx context.Context, owner *object) error {
	blocking := func(o *object) bool {
		return slices.ContainsFunc(o.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID && blocks(ref) })
	}
	if slices.ContainsFunc(c.graph.dependents(owner.UID), blocking) {
		return nil
	}
	around, err := c.censusAround(ctx, owner)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(around, blocking) {
		return errors.New("a dependent is not yet in the graph")
	}
	return dropFinalizer(ctx, owner, metav1.FinalizerDeleteDependents)
}

func (c *collector) orphanDependents(ctx context.Context, owner *object) error {
	around, err := c.censusAround(ctx, owner)
	if err != nil {
		return err
	}
	err = inParallel(workers, around, func(o *object) error {
		kept := slices.DeleteFunc(slices.Clone(o.OwnerReferences), func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID })
		if len(kept) == len(o.OwnerReferences) {
			return nil
		}
		return o.patch(ctx, "ownerReferences", kept)
	})
	if err != nil {
		return err
	}
	return dropFinalizer(ctx, owner, metav1.FinalizerOrphanDependents)
}

// censusAround returns every object that could depend on the owner.
func (c *collector) censusAround(ctx context.Context, owner *object) ([]*object, error) {
	if owner.kind.namespaced {
		return c.catalog.census(ctx, owner.Namespace)
	}
	return c.catalog.census(ctx)
}

func dropFinalizer(ctx context.Context, o *object, finalizer string) error {
	return o.patch(ctx, "finalizers", slices.DeleteFunc(slices.Clone(o.Finalizers), func(f string) bool { return f == finalizer }))
}
