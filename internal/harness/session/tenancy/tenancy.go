// Package tenancy creates, joins, leaves and deletes namespaces as a subject file says, and records each change.
package tenancy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Namespaces are the namespaces of one scenario. Different namespaces may be changed concurrently.
type Namespaces struct {
	Client   typedcorev1.NamespaceInterface
	Prober   *probe.Prober
	Tenant   subject.Tenant
	Recorder *live.Recorder

	mu sync.Mutex
	// made holds every name that was ever created, with the UID of the namespace if it exists.
	made map[string]types.UID
}

// Made returns every namespace that the scenario has made, whether or not it still exists.
func (n *Namespaces) Made() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.made))
}

// WasMade reports whether the scenario has made the namespace, whether or not it still exists.
func (n *Namespaces) WasMade(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	_, made := n.made[name]
	return made
}

// Exists reports whether the scenario has made the namespace and not seen it go.
func (n *Namespaces) Exists(name string) bool { return n.uid(name) != "" }

// IsMember reports whether the namespace is a tenant now.
func (n *Namespaces) IsMember(name string) bool { return n.StateOf(name).Member }

// StateOf returns the namespace's membership, as the history has it.
func (n *Namespaces) StateOf(name string) model.Tenancy {
	return live.Ask(n.Recorder, func(s *model.State) model.Tenancy {
		t, _ := s.Tenant(name)
		return t
	})
}

// Record adds a change to the history.
func (n *Namespaces) Record(name string, change history.Change) {
	n.Recorder.Record(history.Event{Tenant: &history.Tenant{Namespace: name, Change: change}})
}

// Create makes the namespace if it does not exist. Where every namespace is a tenant, that joins it.
func (n *Namespaces) Create(ctx context.Context, name string) error {
	if n.Exists(name) {
		return nil
	}
	n.Record(name, history.Created)
	if n.Tenant.Join.Everyone() {
		n.Record(name, history.Joined)
	}
	// A request that is cancelled may still be committed, and the namespace would then be left behind.
	created, err := n.Client.Create(context.WithoutCancel(ctx), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating namespace %s: %w", name, err)
	}
	n.setUID(name, created.UID)
	return nil
}

// Join makes the namespace a tenant, creating it if need be.
func (n *Namespaces) Join(ctx context.Context, name string) error {
	if err := n.Create(ctx, name); err != nil {
		return err
	}
	n.Record(name, history.Joined)
	for _, action := range n.Tenant.Join {
		labels := map[string]any{}
		for key, value := range action.Labels {
			labels[key] = value
		}
		if err := n.patchLabels(ctx, "join", name, labels); err != nil {
			return err
		}
		if err := n.write(ctx, name, action.Writes); err != nil {
			return err
		}
	}
	return nil
}

func (n *Namespaces) write(ctx context.Context, name string, writes subject.Writes) error {
	client := n.Prober.Objects
	err := n.each(ctx, name, writes.Apply, func(ctx context.Context, p objects.Placed) error {
		_, err := client.Apply(ctx, p)
		return err
	})
	if err == nil {
		err = n.each(ctx, name, writes.Patch, onceThere(client.Patch))
	}
	if err == nil {
		err = n.each(ctx, name, writes.Append, onceThere(client.Append))
	}
	return err
}

// onceThere waits for the object of a patch, which a controller may be about to make, as it does a default account.
func onceThere(patch func(context.Context, objects.Placed) error) func(context.Context, objects.Placed) error {
	const patience = 10 * time.Second
	return func(ctx context.Context, p objects.Placed) (err error) {
		_, interruption := poll.Until(ctx, poll.After(patience), func() (bool, error) {
			err = patch(ctx, p)
			return !apierrors.IsNotFound(err), nil
		})
		return cmp.Or(interruption, err)
	}
}

// each expands the templates for the namespace, and acts on them in order.
func (n *Namespaces) each(ctx context.Context, name string, templates []scenario.Object, do func(context.Context, objects.Placed) error) error {
	for _, template := range templates {
		placed, err := n.Prober.Place(template, name, n.Prober.Lookup)
		if err == nil {
			err = do(ctx, placed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// patchLabels sets labels, and removes those whose value is nil. Keys and values may use $(NAMESPACE). It returns an
// *objects.UndoneError if admission reverted one of the changes.
func (n *Namespaces) patchLabels(ctx context.Context, change, name string, labels map[string]any) error {
	if len(labels) == 0 {
		return nil
	}
	placed, err := n.Prober.Place(map[string]any{
		"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"labels": labels},
	}, name, n.Prober.Lookup)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(placed.Content)
	if err != nil {
		return err
	}
	stored, err := n.Client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return fmt.Errorf("labelling namespace %s: %w", name, err)
	}
	sent := placed.Content["metadata"].(map[string]any)["labels"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(sent)) {
		if value, isSet := stored.Labels[key]; isSet != (sent[key] != nil) || isSet && value != sent[key] {
			return &objects.UndoneError{Change: fmt.Sprintf("the %s of %s", change, name), Field: "the label " + key}
		}
	}
	return nil
}

func (n *Namespaces) uid(name string) types.UID {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.made[name]
}

func (n *Namespaces) setUID(name string, uid types.UID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.made == nil {
		n.made = map[string]types.UID{}
	}
	n.made[name] = uid
}
