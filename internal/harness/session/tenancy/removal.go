package tenancy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/purge"
)

const (
	holdFinalizer = "kubechurn.io/hold"
	// purgeTimeout bounds a deletion that no finalizer holds, which only the harness can be slow at.
	purgeTimeout = 2 * time.Minute
)

// StuckError says that a finalizer or a webhook held a deletion past its deadline.
type StuckError struct {
	Namespace string
	// Holder names the finalizers, or quotes the webhook.
	Holder string
	Waited time.Duration
}

func (e *StuckError) Error() string { return fmt.Sprintf("%s is not gone: %s", e.Namespace, e.Holder) }

// IsByWebhook reports whether stripping finalizers would not help.
func (e *StuckError) IsByWebhook() bool { return strings.HasPrefix(e.Holder, history.KeptByWebhook) }

// Patience is how long a finalizer may hold a deletion.
type Patience time.Duration

// UntilDeadline is the subject's time for a release, which faults postpone.
const UntilDeadline Patience = 0

// Leave removes the labels, deletes the objects and waits until they are gone.
func (n *Namespaces) Leave(ctx context.Context, name string, patience Patience) error {
	labels := map[string]any{}
	for _, key := range n.Tenant.Leave.Labels {
		labels[key] = nil
	}
	if err := n.patchLabels(ctx, name, labels); err != nil {
		return err
	}
	if err := n.deleteLeaveObjects(ctx, name, patience); err != nil {
		return err
	}
	n.Record(name, history.Left)
	return nil
}

func (n *Namespaces) deleteLeaveObjects(ctx context.Context, name string, patience Patience) error {
	for _, template := range n.Tenant.Leave.Delete {
		placed, err := n.Prober.Place(template, name, n.Prober.Lookup)
		if err != nil {
			return err
		}
		if err := n.Remove(ctx, name, placed, patience); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes an object on behalf of a namespace and waits until it is gone, or has been made anew.
func (n *Namespaces) Remove(ctx context.Context, name string, placed objects.Placed, patience Patience) error {
	client := n.Prober.Objects
	original, err := client.Get(ctx, placed.Ref)
	if original == nil {
		return err
	}
	if err := client.Delete(ctx, placed.Ref); err != nil {
		return fmt.Errorf("deleting %s: %w", placed, err)
	}
	return n.awaitGone(ctx, name, patience, func() (bool, string, error) {
		object, err := client.Get(ctx, placed.Ref)
		if object == nil || object.GetUID() != original.GetUID() {
			return err == nil, "", err
		}
		return false, fmt.Sprintf("%s is held by %s", placed, strings.Join(object.GetFinalizers(), ", ")), nil
	})
}

// Delete deletes the namespace, keeps it Terminating for hold, and waits until it is gone. The objects that made it
// a member go too, since one outside the namespace would keep its name a tenant. It takes up a deletion that got stuck.
func (n *Namespaces) Delete(ctx context.Context, name string, hold time.Duration, patience Patience) error {
	if n.Standing(name).DeletingSince == 0 {
		if err := n.BeginDelete(ctx, name, hold); err != nil {
			return err
		}
	}
	return n.FinishDelete(ctx, name, hold, patience)
}

// BeginDelete is the part of Delete that the subject must react to.
func (n *Namespaces) BeginDelete(ctx context.Context, name string, hold time.Duration) error {
	if hold > 0 {
		if err := n.patchFinalizers(ctx, name, "finalizers"); err != nil {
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
func (n *Namespaces) FinishDelete(ctx context.Context, name string, hold time.Duration, patience Patience) error {
	if n.IsMember(name) {
		if err := n.deleteLeaveObjects(ctx, name, patience); err != nil {
			return err
		}
	}
	if hold > 0 {
		if err := poll.Pass(ctx, hold); err != nil {
			return err
		}
		if err := n.patchFinalizers(ctx, name, "$deleteFromPrimitiveList/finalizers"); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	if err := n.awaitGone(ctx, name, patience, func() (bool, string, error) { return n.lookAtNamespace(ctx, name) }); err != nil {
		return err
	}
	n.setUID(name, "")
	n.Record(name, history.Deleted)
	return nil
}

// DeferPurge keeps the namespace's content from being deleted with it, or lets that go ahead.
func (n *Namespaces) DeferPurge(ctx context.Context, name string, deferred bool) error {
	value := "null"
	if deferred {
		value = `"true"`
	}
	_, err := n.Client.Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, purge.Deferred, value), metav1.PatchOptions{})
	return err
}

func (n *Namespaces) patchFinalizers(ctx context.Context, name, directive string) error {
	patch := fmt.Appendf(nil, `{"metadata":{%q:[%q]}}`, directive, holdFinalizer)
	_, err := n.Client.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (n *Namespaces) lookAtNamespace(ctx context.Context, name string) (gone bool, holder string, err error) {
	namespace, err := n.Client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && namespace.UID != n.uid(name) {
		return true, "", nil
	}
	if err != nil {
		return false, "", err
	}
	var holders []string
	for _, condition := range namespace.Status.Conditions {
		if refusal := webhook.RefusalIn(condition.Message); refusal != nil && condition.Status == corev1.ConditionTrue {
			return false, history.KeptByWebhook + refusal.Message, nil
		}
		if condition.Type == corev1.NamespaceFinalizersRemaining && condition.Status == corev1.ConditionTrue {
			_, finalizers, _ := strings.Cut(condition.Message, "remaining: ")
			holders = append(holders, finalizers)
		}
	}
	holders = append(holders, namespace.Finalizers...)
	for _, finalizer := range namespace.Spec.Finalizers {
		if finalizer != corev1.FinalizerKubernetes {
			holders = append(holders, string(finalizer))
		}
	}
	if len(holders) > 0 {
		holder = "held by finalizer " + strings.Join(holders, ", ")
	}
	return false, holder, nil
}

// UntilAdmitted makes a leave or a deletion again while a webhook denies it, for as long as a finalizer may hold one.
func (n *Namespaces) UntilAdmitted(ctx context.Context, name string, patience Patience, change func() error) error {
	return n.awaitGone(ctx, name, patience, func() (bool, string, error) {
		err := change()
		if webhook.IsDenial(err) {
			return false, history.KeptByWebhook + webhook.RefusalOf(err).Message, nil
		}
		return err == nil, "", err
	})
}

// awaitGone blames the subject only for time in which something of its own was seen to hold the deletion.
func (n *Namespaces) awaitGone(ctx context.Context, name string, patience Patience, look func() (gone bool, holder string, err error)) error {
	start := n.Recorder.Now()
	unheldAt, holder := start, ""
	expired := func() bool {
		return history.Ask(n.Recorder, func(s *history.State) bool {
			if holder == "" {
				return s.Now > start+purgeTimeout
			}
			if patience != UntilDeadline {
				return s.Now > unheldAt+time.Duration(patience)
			}
			return s.Now > s.Deadline(name, unheldAt)
		})
	}
	gone, err := poll.Until(ctx, expired, func() (gone bool, err error) {
		if gone, holder, err = look(); holder == "" {
			unheldAt = n.Recorder.Now()
		}
		return gone, err
	})
	switch {
	case gone || err != nil:
		return err
	case holder == "":
		return errors.New("the control plane did not finish deleting " + name)
	}
	return &StuckError{Namespace: name, Holder: holder, Waited: n.Recorder.Now() - start}
}
