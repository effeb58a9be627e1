// Package probe gives a tenant work, and checks whether it is done. A piece of work is one use of a probe from the
// subject file: the harness applies the probe's input under a fresh name, and then looks for the expected result.
package probe

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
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
	HTTP    *endpoint.Client
	Lookup  Lookup
	// Record, if set, is called for every change to a piece of work.
	Record func(history.Event)

	names, ids atomic.Int64

	mu    sync.Mutex
	slots map[slot]slotContent
	// given holds the work that has been recorded.
	given map[history.WorkID]*Work
	// retained holds the results that are allowed to outlive their input.
	retained map[objects.Ref]bool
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

// fresh returns a new name or value. All have the same length, so that none is a prefix of another.
func (p *Prober) fresh(kind string) string {
	return fmt.Sprintf("%s-%05s", kind, strconv.FormatInt(p.names.Add(1), 36))
}

var freshText = regexp.MustCompile(`(work|value)-[0-9a-z]{5}`)

// NamesIn returns the generated names of work that a text holds.
func NamesIn(text string) []string {
	return slices.DeleteFunc(freshText.FindAllString(text, -1), func(fresh string) bool { return !strings.HasPrefix(fresh, "work") })
}

// Generalise replaces generated names and values in a text by $(NAME) and $(VALUE), so that it is the same in every
// run.
func Generalise(text string) string {
	return freshText.ReplaceAllStringFunc(text, func(fresh string) string {
		if strings.HasPrefix(fresh, "work") {
			return "$(NAME)"
		}
		return "$(VALUE)"
	})
}

// VaryNames makes the generated names differ from those of other runs, and with them whatever the subject derives from
// them.
func (p *Prober) VaryNames() { p.names.Add(rand.Int64N(1 << 24)) }

// FreshName returns a $(NAME) that no work has had.
func (p *Prober) FreshName() string { return p.fresh("work") }

// Give applies a probe's input under a fresh name.
func (p *Prober) Give(ctx context.Context, probe *subject.Probe, namespace string) (*Work, error) {
	return p.GiveWith(ctx, probe, namespace, Giving{})
}

// Giving says how work is given, if not as usual.
type Giving struct {
	// Name takes the place of a fresh one. Other work has had it, unless NameWasTaken says that a stranger has.
	Name         string
	NameWasTaken bool
	// Changes are those with which the input is created.
	Changes []*subject.Change
	// Order lists inputs that the caller will give one at a time, with GiveInput and FinishInTurn.
	Order []int
}

// GiveWith is like Give.
func (p *Prober) GiveWith(ctx context.Context, probe *subject.Probe, namespace string, how Giving) (*Work, error) {
	w, err := p.newWork(probe, namespace, how)
	if err == nil {
		p.recordGiven(w)
		if err = w.begin(ctx); err != nil {
			p.record(w.Input, history.WorkWithdrawn)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("probe %s: %w", probe.Name, err)
	}
	return w, nil
}

// HasResultWithoutInput reports whether the probe's expectation holds although its input was never applied.
func (p *Prober) HasResultWithoutInput(ctx context.Context, probe *subject.Probe, namespace string) bool {
	w, err := p.newWork(probe, namespace, Giving{})
	if err != nil {
		return false
	}
	holds, _ := w.IsDone(ctx)
	return holds
}

func (p *Prober) newWork(probe *subject.Probe, namespace string, how Giving) (*Work, error) {
	name, changes := how.Name, how.Changes
	input := &Input{name: name, isNamesake: name != "" && !how.NameWasTaken, nameWasTaken: how.NameWasTaken, changes: changes, order: how.Order, refs: map[int]objects.Ref{}}
	if n := len(changes); n > 0 {
		probe, input.afterEdit = probe.After(changes[n-1]), changes[n-1].Name
	}
	input.Shape = p.ShapeOf(probe)
	if name == "" {
		input.name = p.FreshName()
	}
	input.value.Store(new(p.fresh("value")))
	parts, err := p.partsIn(probe, input, namespace)
	return parts[0], err
}

// partsIn returns a Work for each of the probe's expectations.
func (p *Prober) partsIn(probe *subject.Probe, input *Input, namespace string) (_ []*Work, err error) {
	shared := &delivery{}
	for i, part := range probe.Parts() {
		w := &Work{Probe: probe, Part: part, Namespace: namespace, Input: input, delivery: shared, prober: p}
		if input.ids != nil {
			w.ID = input.ids[i]
		}
		shared.parts, err = append(shared.parts, w), cmp.Or(err, w.refresh())
	}
	return shared.parts, err
}

// MayBeOld reports whether all uses of the probe expect the same result, so that one left by earlier work would pass
// for a new one.
func MayBeOld(probe *subject.Probe) bool {
	return !probe.ShowsAsChange() && !probe.Shows(vars.Name) && !probe.Shows(vars.Value)
}

// IsRetained reports whether the object, in any namespace, is the result of a probe without `goneAfter: delete`. Such a
// result may outlive its input.
func (p *Prober) IsRetained(ref objects.Ref) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.retained[anywhere(ref)]
}

func anywhere(ref objects.Ref) objects.Ref {
	ref.Namespace, ref.Resource.Version = "", ""
	return ref
}
