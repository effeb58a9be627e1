// Package probe gives a tenant a piece of work, and looks whether it is done.
package probe

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Lookup resolves a variable.
type Lookup = func(name string) (string, bool)

// Prober gives work, each piece under a name of its own.
type Prober struct {
	Objects *objects.Client
	HTTP    *observe.Client
	Lookup  Lookup

	names atomic.Int64

	mu     sync.Mutex
	slots  map[slot]occupant
	shared []*Work
}

// With returns a lookup that knows one more variable.
func With(lookup Lookup, name, value string) Lookup {
	return func(asked string) (string, bool) {
		if asked == name {
			return value, true
		}
		return lookup(asked)
	}
}

// Place expands an object and puts it in the namespace, which is also its $(NAMESPACE).
func (p *Prober) Place(template scenario.Object, namespace string, lookup Lookup) (objects.Placed, error) {
	if namespace != "" {
		lookup = With(lookup, "NAMESPACE", namespace)
	}
	content, err := vars.ExpandObject(template, lookup)
	if err != nil {
		return objects.Placed{}, err
	}
	return p.Objects.Place(content, namespace)
}

// freshName has a fixed width, so that no name is the start of another.
func (p *Prober) freshName() string {
	return fmt.Sprintf("work-%05s", strconv.FormatInt(p.names.Add(1), 36))
}

// Give applies a probe's input under a fresh name.
func (p *Prober) Give(ctx context.Context, probe *subject.Probe, namespace string) (*Work, error) {
	w, err := p.plan(probe, namespace)
	if err == nil {
		err = w.begin(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("probe %s: %w", probe.Name, err)
	}
	if w.Shared {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.shared = append(p.shared, w)
	}
	return w, nil
}

// HoldsUnasked reports whether the result of work is there although that work was never given.
func (p *Prober) HoldsUnasked(ctx context.Context, probe *subject.Probe, namespace string) bool {
	w, err := p.plan(probe, namespace)
	if err != nil {
		return false
	}
	sight, _ := w.Look(ctx)
	return sight.Done
}

func (p *Prober) plan(probe *subject.Probe, namespace string) (*Work, error) {
	return p.view(probe, &Input{Shape: p.ShapeOf(probe), name: p.freshName()}, namespace)
}

func (p *Prober) view(probe *subject.Probe, input *Input, namespace string) (w *Work, err error) {
	w = &Work{Probe: probe, Namespace: namespace, Input: input, prober: p}
	w.lookup = With(With(p.Lookup, "NAME", w.name), "NAMESPACE", namespace)
	w.target, err = p.Target(probe.Expect.Object, probe.Expect.HTTP, namespace, w.lookup)
	return w, err
}

// MayBeOld reports whether all uses of the probe share one result, which earlier work can have left.
func MayBeOld(probe *subject.Probe) bool {
	expect := probe.Expect
	if expect.HTTP != nil {
		return !vars.Mentions(expect.HTTP.URL+expect.HTTP.Body, "NAME")
	}
	return expect.Changed == "" && !vars.Mentions(expect.Object, "NAME")
}

// ResultEndsWithNamespace reports whether deleting the tenant's namespace deletes the result.
func (w *Work) ResultEndsWithNamespace() bool {
	target, isObject := w.target.(objectTarget)
	return isObject && target.want.Namespace == w.Namespace
}
