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

	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
)

// Hold is what keeps a deletion from finishing. It is zero if nothing does.
type Hold struct {
	// Holder names the finalizers, or quotes the denial.
	Holder string
	// By has an entry for each holder: "finalizer NAME", "webhook NAME" or "policy NAME".
	By []string
	// Resource is the resource of the object that is held, or "" for the content of a namespace.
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

// HoldLimit is how long a finalizer, a webhook or a policy may hold a deletion.
type HoldLimit time.Duration

// UntilDeadline allows the subject's released timeout, which starts once it has recovered from faults.
const UntilDeadline HoldLimit = 0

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

// UntilAdmitted retries a leave or a deletion while a webhook or a policy denies it, up to the limit.
func (n *Namespaces) UntilAdmitted(ctx context.Context, name string, limit HoldLimit, change func() error) error {
	return n.awaitGone(ctx, name, limit, func() (bool, Hold, error) {
		err := change()
		if webhook.IsDenial(err) {
			return false, heldByAdmission("namespaces", webhook.RefusalOf(err)), nil
		}
		return err == nil, Hold{}, err
	})
}

// awaitGone polls until look reports that the object is gone. Only the time in which a finalizer, a webhook or a policy
// was seen to hold the deletion counts against the subject's limit.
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
			return s.Now > s.CleanUpDeadline(name, unheldAt).At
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
