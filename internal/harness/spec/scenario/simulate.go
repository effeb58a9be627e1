package scenario

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

type namespaceState int

const (
	neverCreated namespaceState = iota
	outsider
	member
	deleted
	// unchanged is what a move returns to leave a namespace as it is.
	unchanged
)

// move returns the state in which a step leaves a namespace, or the reason why the step cannot act on it.
type move func(name string, state namespaceState) (namespaceState, error)

var errNeverCreated = errors.New("no earlier step creates or joins it")

func joins(string, namespaceState) (namespaceState, error) { return member, nil }

func creates(_ string, state namespaceState) (namespaceState, error) {
	if state == member {
		return member, nil
	}
	return outsider, nil
}

// turnsInto is the move of a step that needs the namespace to exist.
func turnsInto(next namespaceState) move {
	return func(name string, state namespaceState) (namespaceState, error) {
		switch state {
		case neverCreated:
			return unchanged, errNeverCreated
		case deleted:
			return unchanged, fmt.Errorf("the namespace %q does not exist: an earlier step deleted it", name)
		}
		return next, nil
	}
}

type faultState int

const (
	neverArmed faultState = iota
	// lasting is certain to be armed still.
	lasting
	// perhapsOver was healed, or ends by itself.
	perhapsOver
)

// simulation follows the steps without a cluster, to refuse those that make no sense at their place, such as the leave
// of a namespace that was never created. Each branch of a parallel has its own simulation, which holds only what that
// branch changed.
type simulation struct {
	scenario   *Scenario
	parent     *simulation
	namespaces map[string]namespaceState
	faults     map[string]faultState
	// stopped holds the processes that have ever been stopped, in any branch.
	stopped map[string]bool
}

func newSimulation(s *Scenario) *simulation {
	return &simulation{scenario: s, namespaces: map[string]namespaceState{}, faults: map[string]faultState{}, stopped: map[string]bool{}}
}

func (r *simulation) namespace(name string) namespaceState {
	if state, ok := r.namespaces[name]; ok || r.parent == nil {
		return state
	}
	return r.parent.namespace(name)
}

func (r *simulation) fault(name string) faultState {
	if state, ok := r.faults[name]; ok || r.parent == nil {
		return state
	}
	return r.parent.fault(name)
}

// placedError is an error that names its step.
type placedError struct{ error }

func (e placedError) Unwrap() error { return e.error }

func (r *simulation) steps(steps []Step, c cycle) error {
	for i := range steps {
		cause := r.step(steps[i].definition(), c)
		if _, placed := errors.AsType[placedError](cause); placed {
			return cause
		}
		if cause != nil && c != "" && c != "1" {
			cause = fmt.Errorf("in cycle %s, %w", c, cause)
		}
		if cause != nil {
			return placedError{r.scenario.Errorf(steps[i], "%w", cause)}
		}
	}
	return nil
}

func (r *simulation) step(d definition, c cycle) error {
	for _, name := range d.namespaces {
		if err := r.move(c.text(name), d.move); err != nil {
			return err
		}
	}
	if d.simulate == nil {
		return nil
	}
	return d.simulate(r, c)
}

func (r *simulation) move(name string, m move) error {
	next, err := m(name, r.namespace(name))
	if errors.Is(err, errNeverCreated) {
		return fmt.Errorf("the namespace %q does not exist: %w%s", name, err, r.nearMiss(name, func(r *simulation) []string {
			return slices.Collect(maps.Keys(r.namespaces))
		}))
	}
	if next != unchanged {
		r.namespaces[name] = next
	}
	return err
}

func (r *simulation) repeat(repeat *Repeat) error {
	for n := 1; n <= repeat.Times; n++ {
		if err := r.steps(repeat.Steps, cycle(strconv.Itoa(n))); err != nil {
			return err
		}
	}
	return nil
}

func (r *simulation) arm(name string, f *Fault) error {
	if r.fault(name) == lasting {
		return fmt.Errorf("the fault %q is still armed; heal it first, or use another name", name)
	}
	r.faults[name] = perhapsOver
	if f.Lifetime() == UntilHealed {
		r.faults[name] = lasting
	}
	return nil
}

func (r *simulation) heal(name string) error {
	err := r.checkArmed(name)
	r.faults[name] = perhapsOver
	return err
}

func (r *simulation) checkArmed(name string) error {
	if r.fault(name) != neverArmed {
		return nil
	}
	return fmt.Errorf("no earlier step arms a fault named %q%s", name, r.nearMiss(name, func(r *simulation) []string {
		return slices.Collect(maps.Keys(r.faults))
	}))
}

func (r *simulation) nearMiss(name string, namesIn func(*simulation) []string) string {
	var known []string
	for ; r != nil; r = r.parent {
		known = append(known, namesIn(r)...)
	}
	slices.Sort(known)
	if near := yamlfile.Nearest(name, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// parallel simulates each branch separately. No branch sees another's changes, since their order is unknown.
func (r *simulation) parallel(branches [][]Step, c cycle) error {
	all := newSimulation(r.scenario)
	for _, steps := range branches {
		branch := newSimulation(r.scenario)
		branch.parent, branch.stopped = r, r.stopped
		if err := branch.steps(steps, c); err != nil {
			return err
		}
		if err := all.absorb(branch); err != nil {
			return err
		}
	}
	maps.Copy(r.namespaces, all.namespaces)
	maps.Copy(r.faults, all.faults)
	return nil
}

func (r *simulation) absorb(branch *simulation) error {
	var clashes []string
	for name, state := range branch.namespaces {
		if _, changed := r.namespaces[name]; changed {
			clashes = append(clashes, fmt.Sprintf("two parallel branches change the membership of %q, so the outcome is unknown", name))
		}
		r.namespaces[name] = state
	}
	for name, state := range branch.faults {
		if other, changed := r.faults[name]; changed {
			if other == lasting && state == lasting {
				clashes = append(clashes, fmt.Sprintf("two parallel branches arm the fault %q", name))
			}
			state = perhapsOver
		}
		r.faults[name] = state
	}
	if len(clashes) > 0 {
		return errors.New(slices.Min(clashes))
	}
	return nil
}
