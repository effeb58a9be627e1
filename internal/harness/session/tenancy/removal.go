package tenancy

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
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

// Hold is what keeps a deletion from finishing. It is zero if nothing does.
type Hold struct {
	// Holder names the finalizers, or quotes the denial.
	Holder string
	// By has an entry for each holder: "finalizer NAME", "webhook NAME" or "policy NAME".
	By []string
	// Resource is that of the object which cannot go, or "" for the content of a namespace.
	Resource string
}

const byFinalizer = "finalizer "

func heldByFinalizers(resource, text string, finalizers []string) Hold {
	hold := Hold{Holder: text, Resource: resource}
	for _, finalizer := range slices.Compact(slices.Sorted(slices.Values(finalizers))) {
		hold.By = append(hold.By, byFinalizer+finalizer)
	}
	return hold
}

func heldByAdmission(resource string, refusal *webhook.Refusal) Hold {
	return Hold{Holder: "kept by a " + refusal.Kind + ": " + refusal.Message, By: []string{refusal.Kind + " " + refusal.Name}, Resource: resource}
}

// StuckError says that a finalizer, a webhook or an admission policy held a deletion past its deadline.
type StuckError struct {
	Namespace string
	Hold
	Waited time.Duration
}

func (e *StuckError) Error() string { return fmt.Sprintf("%s is not gone: %s", e.Namespace, e.Holder) }

// IsByWebhook reports whether a webhook or a policy holds it, so that stripping finalizers would not help.
func (e *StuckError) IsByWebhook() bool {
	return len(e.By) > 0 && !strings.HasPrefix(e.By[0], byFinalizer)
}

// HoldLimit is how long a finalizer may hold a deletion.
type HoldLimit time.Duration

// UntilDeadline is the subject's time for a release, which faults postpone.
const UntilDeadline HoldLimit = 0

// Leave removes the labels, deletes the objects and waits until they are gone.
func (n *Namespaces) Leave(ctx context.Context, name string, limit HoldLimit) error {
	labels := map[string]any{}
	for _, key := range n.Tenant.Leave.Labels {
		labels[key] = nil
	}
	if err := n.patchLabels(ctx, "leave", name, labels); err != nil {
		return err
	}
	if err := n.deleteLeaveObjects(ctx, name, limit); err != nil {
		return err
	}
	n.Record(name, history.Left)
	return nil
}

func (n *Namespaces) deleteLeaveObjects(ctx context.Context, name string, limit HoldLimit) error {
	for _, template := range n.Tenant.Leave.Delete {
		placed, err := n.Prober.Place(template, name, n.Prober.Lookup)
		if err != nil {
			return err
		}
		if err := n.Remove(ctx, name, placed, limit); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes an object on behalf of a namespace and waits until it is gone, or has been made anew.
func (n *Namespaces) Remove(ctx context.Context, name string, placed objects.Placed, limit HoldLimit) error {
	client := n.Prober.Objects
	original, err := client.Get(ctx, placed.Ref)
	if original == nil {
		return err
	}
	if err := client.Delete(ctx, placed.Ref); err != nil {
		return fmt.Errorf("deleting %s: %w", placed, err)
	}
	return n.awaitGone(ctx, name, limit, func() (bool, Hold, error) {
		object, err := client.Get(ctx, placed.Ref)
		if object == nil || object.GetUID() != original.GetUID() {
			return err == nil, Hold{}, err
		}
		text := fmt.Sprintf("%s is held by %s", placed, strings.Join(object.GetFinalizers(), ", "))
		return false, heldByFinalizers(placed.Resource.GroupResource().String(), text, object.GetFinalizers()), nil
	})
}

// Delete deletes the namespace, keeps it Terminating for hold, and waits until it is gone. The objects that made it
// a member go too, since one outside the namespace would keep its name a tenant. It takes up a deletion that got stuck.
func (n *Namespaces) Delete(ctx context.Context, name string, hold time.Duration, limit HoldLimit) error {
	if n.StateOf(name).DeletingSince == 0 {
		if err := n.BeginDelete(ctx, name, hold); err != nil {
			return err
		}
	}
	return n.FinishDelete(ctx, name, hold, limit)
}

// BeginDelete is the part of Delete that the subject must react to.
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
		if err := n.deleteLeaveObjects(ctx, name, limit); err != nil {
			return err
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

// DeferPurge keeps the namespace's content from being deleted with it, or lets that go ahead.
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

// remainingFinalizer picks the names out of the message of a NamespaceFinalizersRemaining condition.
var remainingFinalizer = regexp.MustCompile(`(\S+) in \d+ resource instances`)

func (n *Namespaces) lookAtNamespace(ctx context.Context, name string) (gone bool, _ Hold, err error) {
	namespace, err := n.Client.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && namespace.UID != n.uid(name) {
		return true, Hold{}, nil
	}
	if err != nil {
		return false, Hold{}, err
	}
	own := namespace.Finalizers
	for _, finalizer := range namespace.Spec.Finalizers {
		if finalizer != corev1.FinalizerKubernetes {
			own = append(own, string(finalizer))
		}
	}
	resource, shown, finalizers := "namespaces", slices.Clone(own), slices.Clone(own)
	for _, condition := range namespace.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		if refusal := webhook.RefusalIn(condition.Message); refusal != nil {
			return false, heldByAdmission("", refusal), nil
		}
		if condition.Type == corev1.NamespaceFinalizersRemaining {
			_, counted, _ := strings.Cut(condition.Message, "remaining: ")
			resource, shown = "", slices.Insert(shown, 0, counted)
			for _, match := range remainingFinalizer.FindAllStringSubmatch(counted, -1) {
				finalizers = append(finalizers, match[1])
			}
		}
	}
	if len(shown) == 0 {
		return false, Hold{}, nil
	}
	return false, heldByFinalizers(resource, "held by finalizer "+strings.Join(shown, ", "), finalizers), nil
}

// UntilAdmitted makes a leave or a deletion again while admission denies it, for as long as a finalizer may hold one.
func (n *Namespaces) UntilAdmitted(ctx context.Context, name string, limit HoldLimit, change func() error) error {
	return n.awaitGone(ctx, name, limit, func() (bool, Hold, error) {
		err := change()
		if webhook.IsDenial(err) {
			return false, heldByAdmission("namespaces", webhook.RefusalOf(err)), nil
		}
		return err == nil, Hold{}, err
	})
}

// awaitGone blames the subject only for time in which something of its own was seen to hold the deletion.
func (n *Namespaces) awaitGone(ctx context.Context, name string, limit HoldLimit, look func() (gone bool, hold Hold, err error)) error {
	start := n.Recorder.Now()
	unheldAt, hold := start, Hold{}
	expired := func() bool {
		return live.Ask(n.Recorder, func(s *model.State) bool {
			if hold.Holder == "" {
				return s.Now > start+purgeTimeout
			}
			if limit != UntilDeadline {
				return s.Now > unheldAt+time.Duration(limit)
			}
			return s.Now > s.Deadline(name, unheldAt).At
		})
	}
	gone, err := poll.Until(ctx, expired, func() (gone bool, err error) {
		if gone, hold, err = look(); hold.Holder == "" {
			unheldAt = n.Recorder.Now()
		}
		return gone, err
	})
	switch {
	case gone || err != nil:
		return err
	case hold.Holder == "":
		return errors.New("the control plane did not finish deleting " + name)
	}
	return &StuckError{Namespace: name, Hold: hold, Waited: n.Recorder.Now() - start}
}
