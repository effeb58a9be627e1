// Package stranger plays another controller in the subject's tenants: one that has objects like the subject's, or under
// their names, or that adds to the subject's own. It records each write of the subject's that changes what is another's.
package stranger

import (
	"context"
	"errors"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
)

// Name is that of the stranger's owner object, and is part of all else that it writes.
const Name = "kubechurn-stranger"

// Guard knows the objects that are another's, or that have something of another's.
type Guard struct {
	Objects *objects.Client
	Record  func(history.Event)

	mu     sync.Mutex
	claims []*Claim
}

// Claim is one such object.
type Claim struct {
	objects.Ref
	tenant string
	// made is the object as the other made it. It is nil for one that the stranger has only added to.
	made *unstructured.Unstructured
	// wasTaken is set once the subject has written to an object that the other made, and isReleased before the stranger
	// takes its own finalizer off.
	wasTaken, isReleased bool
	// wasReplaced means that the subject has deleted it, so that an object of its name is no longer the other's.
	wasReplaced bool
}

// Protect has the subject's writes to another's object recorded.
func (g *Guard) Protect(tenant string, ref objects.Ref, object *unstructured.Unstructured) *Claim {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := &Claim{Ref: ref, tenant: tenant, made: object}
	g.claims = append(g.claims, c)
	return c
}

func (g *Guard) forget(c *Claim) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.claims = slices.DeleteFunc(g.claims, func(other *Claim) bool { return other == c })
}

// WasTaken reports whether the subject has adopted, overwritten or deleted the object.
func (g *Guard) WasTaken(c *Claim) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return c.wasTaken
}

func (g *Guard) isReplaced(c *Claim) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return c.wasReplaced
}

func (g *Guard) claimsOn(target objects.Ref) []*Claim {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.claims), func(c *Claim) bool {
		if target.Name == "" {
			return c.Resource.GroupResource() != target.Resource.GroupResource() || c.Namespace != target.Namespace
		}
		return !c.IsSameObject(target)
	})
}

// Observe is a session.WriteObserver. It reads the objects that a write may reach, before and after it.
func (g *Guard) Observe(ctx context.Context, r *history.Request, target objects.Ref) (after func()) {
	if r.Verb == "create" || r.Subresource != "" {
		return nil
	}
	ctx, claims := context.WithoutCancel(ctx), g.claimsOn(target)
	if len(claims) == 0 {
		return nil
	}
	before := make([]*unstructured.Unstructured, len(claims))
	for i, c := range claims {
		// If the object cannot be read, the write will fail too.
		before[i], _ = g.Objects.Get(ctx, c.Ref)
	}
	return func() {
		for i, c := range claims {
			if now, err := g.Objects.Get(ctx, c.Ref); err == nil && before[i] != nil {
				g.judge(c, r, before[i], now)
			}
		}
	}
}

func (g *Guard) judge(c *Claim, r *history.Request, before, now *unstructured.Unstructured) {
	g.mu.Lock()
	intrusion := history.Intrusion{Process: r.Process, Tenant: c.tenant, Resource: r.GroupResource(), Name: c.Name}
	if c.made == nil {
		intrusion.What = whatWasTakenOff(r, before, now, c.isReleased)
	} else if uid := c.made.GetUID(); !c.wasReplaced && (uid == "" || uid == before.GetUID()) {
		intrusion.What = whatWasDone(r, before, now)
		// An adoption does not make the object the subject's to delete.
		if owner := metav1.GetControllerOf(c.made); owner != nil {
			intrusion.Controller = owner.Kind + " " + owner.Name
		}
		c.wasTaken, c.wasReplaced = c.wasTaken || intrusion.What != "", intrusion.What == history.DeletedObject
	}
	if g.mu.Unlock(); intrusion.What != "" {
		g.Record(history.Event{Intrusion: &intrusion})
	}
}

func whatWasDone(r *history.Request, before, now *unstructured.Unstructured) history.IntrusionKind {
	isGoing := now == nil || now.GetUID() != before.GetUID() || now.GetDeletionTimestamp() != nil
	switch {
	case r.IsDelete() && isGoing && before.GetDeletionTimestamp() == nil:
		return history.DeletedObject
	case isGoing, r.IsDelete(), now.GetResourceVersion() == before.GetResourceVersion():
		return ""
	case controllerOf(now) != controllerOf(before):
		return history.AdoptedObject
	}
	return history.OverwroteObject
}

func controllerOf(object *unstructured.Unstructured) string {
	if owner := metav1.GetControllerOf(object); owner != nil {
		return string(owner.UID)
	}
	return ""
}

// unlessRefused drops an answer of the API server's, after which the stranger leaves that object alone.
func unlessRefused(err error) error {
	if _, isUndone := errors.AsType[*objects.UndoneError](err); isUndone || objects.IsRefusal(err) {
		return nil
	}
	return err
}
