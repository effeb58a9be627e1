package tenancy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/purge"
)

const (
	holdFinalizer = "kubechurn.io/hold"
	// purgeTimeout limits a deletion that nothing holds. If that is slow, the control plane is to blame, and not the
	// subject.
	purgeTimeout = 2 * time.Minute
)

// Leave takes the actions of a leave, and waits until the objects that they delete are gone.
func (n *Namespaces) Leave(ctx context.Context, name string, limit HoldLimit) error {
	for _, action := range n.Tenant.Leave {
		labels := map[string]any{}
		for _, key := range action.Labels {
			labels[key] = nil
		}
		if err := n.patchLabels(ctx, "leave", name, labels); err != nil {
			return err
		}
		if err := n.leaveObjects(ctx, name, action, limit); err != nil {
			return err
		}
	}
	n.Record(name, history.Left)
	return nil
}

// leaveObjects does all of the action but its labels. An object needs no edit if it has gone, or goes with the namespace.
func (n *Namespaces) leaveObjects(ctx context.Context, name string, action subject.LeaveAction, limit HoldLimit) error {
	deleting := n.StateOf(name).DeletingSince != 0
	ifItStays := func(edit func(context.Context, objects.Placed) error) func(context.Context, objects.Placed) error {
		return func(ctx context.Context, p objects.Placed) error {
			if deleting && p.DeletedWith() == name {
				return nil
			}
			return ctrl.IgnoreNotFound(edit(ctx, p))
		}
	}
	err := n.each(ctx, name, action.Remove, ifItStays(n.Prober.Objects.Remove))
	if err == nil {
		err = n.each(ctx, name, action.Patch, ifItStays(n.Prober.Objects.Patch))
	}
	if err == nil {
		err = n.each(ctx, name, action.Delete, func(ctx context.Context, p objects.Placed) error { return n.Remove(ctx, name, p, limit) })
	}
	return err
}

// Remove deletes an object that belongs to the named tenant, and waits until it is gone or has been re-created.
func (n *Namespaces) Remove(ctx context.Context, name string, placed objects.Placed, limit HoldLimit) error {
	if err := n.Prober.Objects.Delete(ctx, placed.Ref); err != nil {
		return fmt.Errorf("deleting %s: %w", placed, err)
	}
	return n.AwaitDeleted(ctx, name, placed.Ref, limit)
}

// AwaitDeleted is the second half of Remove.
func (n *Namespaces) AwaitDeleted(ctx context.Context, name string, ref objects.Ref, limit HoldLimit) error {
	return n.awaitGone(ctx, name, limit, func() (bool, Hold, error) {
		object, err := n.Prober.Objects.Get(ctx, ref)
		if object == nil || object.GetDeletionTimestamp() == nil {
			return err == nil, Hold{}, err
		}
		text := fmt.Sprintf("%s %s is held by %s", object.GetKind(), ref.Name, strings.Join(object.GetFinalizers(), ", "))
		return false, heldByFinalizers(ref.Resource.GroupResource().String(), text, object.GetFinalizers()), nil
	})
}

// Delete deletes the namespace, keeps it Terminating for hold, and waits until it is gone. It also undoes the writes
// that made the namespace a tenant, since one outside it would keep that name a tenant. If an earlier deletion got
// stuck, Delete continues it.
func (n *Namespaces) Delete(ctx context.Context, name string, hold time.Duration, limit HoldLimit) error {
	if n.StateOf(name).DeletingSince == 0 {
		if err := n.BeginDelete(ctx, name, hold); err != nil {
			return err
		}
	}
	return n.FinishDelete(ctx, name, hold, limit)
}

// BeginDelete is the first half of Delete: it asks the API server to delete the namespace.
func (n *Namespaces) BeginDelete(ctx context.Context, name string, hold time.Duration) error {
	if hold > 0 {
		if err := n.setHold(ctx, name, true); err != nil {
			return err
		}
	}
	n.Record(name, history.Deleting)
	if err := n.Client.Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		if webhook.RefusalOf(err) != nil {
			n.Record(name, history.Kept)
		}
		return fmt.Errorf("deleting namespace %s: %w", name, err)
	}
	return nil
}

// FinishDelete is the rest of Delete.
func (n *Namespaces) FinishDelete(ctx context.Context, name string, hold time.Duration, limit HoldLimit) error {
	if n.IsMember(name) {
		for _, action := range n.Tenant.Leave {
			if err := n.leaveObjects(ctx, name, action, limit); err != nil {
				return err
			}
		}
	}
	if hold > 0 {
		if err := poll.Sleep(ctx, hold); err != nil {
			return err
		}
		if err := n.setHold(ctx, name, false); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	if err := n.awaitGone(ctx, name, limit, func() (bool, Hold, error) { return n.lookAtNamespace(ctx, name) }); err != nil {
		return err
	}
	n.setUID(name, "")
	n.Record(name, history.Deleted)
	return nil
}

// DeferPurge stops the fake namespace controller from deleting the namespace's content, or lets it go ahead again.
func (n *Namespaces) DeferPurge(ctx context.Context, name string, deferred bool) error {
	value := "null"
	if deferred {
		value = `"true"`
	}
	stored, err := n.Client.Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, purge.Deferred, value), metav1.PatchOptions{})
	if err == nil && metav1.HasAnnotation(stored.ObjectMeta, purge.Deferred) != deferred {
		return &objects.UndoneError{Change: "the slow deletion of " + name, Field: "the annotation " + purge.Deferred}
	}
	return err
}

// setHold adds or removes the finalizer by which the harness keeps a namespace Terminating.
func (n *Namespaces) setHold(ctx context.Context, name string, held bool) error {
	directive := "$deleteFromPrimitiveList/finalizers"
	if held {
		directive = "finalizers"
	}
	patch := fmt.Appendf(nil, `{"metadata":{%q:[%q]}}`, directive, holdFinalizer)
	stored, err := n.Client.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	if err == nil && slices.Contains(stored.Finalizers, holdFinalizer) != held {
		return &objects.UndoneError{Change: "the slow deletion of " + name, Field: "the finalizer " + holdFinalizer}
	}
	return err
}
