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
)

type faultState int

const (
	neverArmed faultState = iota
	// lasting is certain to be armed still.
	lasting
	// perhapsOver was healed, or ends by itself.
	perhapsOver
)

// rehearsal follows the steps without a cluster, to refuse those that cannot make sense where they stand.
// Each branch of a parallel has a rehearsal of its own, which holds only what that branch changed.
type rehearsal struct {
	scenario   *Scenario
	parent     *rehearsal
	namespaces map[string]namespaceState
	faults     map[string]faultState
}

func newRehearsal(s *Scenario) *rehearsal {
	return &rehearsal{scenario: s, namespaces: map[string]namespaceState{}, faults: map[string]faultState{}}
}

func (r *rehearsal) namespace(name string) namespaceState {
	if state, ok := r.namespaces[name]; ok || r.parent == nil {
		return state
	}
	return r.parent.namespace(name)
}

func (r *rehearsal) fault(name string) faultState {
	if state, ok := r.faults[name]; ok || r.parent == nil {
		return state
	}
	return r.parent.fault(name)
}

func (r *rehearsal) steps(steps []Step, c cycle) error {
	for i := range steps {
		if err := r.step(&steps[i], c); err != nil {
			return err
		}
	}
	return nil
}

func (r *rehearsal) step(s *Step, c cycle) error {
	switch {
	case s.Repeat != nil:
		for n := 1; n <= s.Repeat.Times; n++ {
			if err := r.steps(s.Repeat.Steps, cycle(strconv.Itoa(n))); err != nil {
				return err
			}
		}
		return nil
	case s.Gap != nil:
		return r.steps(s.Gap.Steps, c)
	case len(s.Parallel) > 0:
		return r.parallel(s, c)
	}
	return r.placed(s, c, r.act(s, c))
}

func (r *rehearsal) placed(s *Step, c cycle, cause error) error {
	switch {
	case cause == nil:
		return nil
	case c == "" || c == "1":
		return r.scenario.Errorf(*s, "%w", cause)
	}
	return r.scenario.Errorf(*s, "in cycle %s, %w", c, cause)
}

func (r *rehearsal) act(s *Step, c cycle) error {
	switch {
	case s.Fault != nil:
		return r.arm(c.text(s.Fault.Name), s.Fault)
	case s.Heal != "":
		err := r.checkArmed(c.text(s.Heal))
		r.faults[c.text(s.Heal)] = perhapsOver
		return err
	case s.Expect != nil && s.Expect.Fired != "":
		return r.checkArmed(c.text(s.Expect.Fired))
	}
	for _, name := range s.namespaces() {
		if err := r.actOn(c.text(name), s); err != nil {
			return err
		}
	}
	return nil
}

func (r *rehearsal) actOn(name string, s *Step) error {
	switch state := r.namespace(name); {
	case len(s.Join) > 0, len(s.Create) > 0 && state == member:
		r.namespaces[name] = member
	case len(s.Create) > 0:
		r.namespaces[name] = outsider
	case state == neverCreated:
		return fmt.Errorf("the namespace %q does not exist: no earlier step creates or joins it%s", name, r.nearMiss(name, func(r *rehearsal) []string {
			return slices.Collect(maps.Keys(r.namespaces))
		}))
	case s.Expect != nil:
		return checkExpectation(name, state, s.Expect)
	case state == deleted:
		return fmt.Errorf("the namespace %q does not exist: an earlier step deleted it", name)
	case len(s.Leave) > 0:
		r.namespaces[name] = outsider
	case s.Delete != nil:
		r.namespaces[name] = deleted
	}
	return nil
}

func checkExpectation(name string, state namespaceState, e *Expect) error {
	switch {
	case len(e.Served) > 0 && state != member:
		return fmt.Errorf("%q cannot be served: it is not a member at this point; join it first", name)
	case len(e.Released) > 0 && state == member:
		return fmt.Errorf("%q cannot be released: it is still a member at this point; leave or delete it first", name)
	}
	return nil
}

func (r *rehearsal) arm(name string, f *Fault) error {
	if r.fault(name) == lasting {
		return fmt.Errorf("the fault %q is still armed; heal it first, or use another name", name)
	}
	r.faults[name] = lasting
	if actsOnce := f.Watch != "" && f.Watch != WatchStall; actsOnce || f.Times > 0 || f.For > 0 {
		r.faults[name] = perhapsOver
	}
	return nil
}

func (r *rehearsal) checkArmed(name string) error {
	if r.fault(name) != neverArmed {
		return nil
	}
	return fmt.Errorf("no earlier step arms a fault named %q%s", name, r.nearMiss(name, func(r *rehearsal) []string {
		return slices.Collect(maps.Keys(r.faults))
	}))
}

func (r *rehearsal) nearMiss(name string, namesIn func(*rehearsal) []string) string {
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

// parallel lets no branch see another's changes, since their order is unknown.
func (r *rehearsal) parallel(s *Step, c cycle) error {
	all := newRehearsal(r.scenario)
	for _, steps := range s.Parallel {
		branch := newRehearsal(r.scenario)
		branch.parent = r
		if err := branch.steps(steps, c); err != nil {
			return err
		}
		if err := all.absorb(branch); err != nil {
			return r.placed(s, c, err)
		}
	}
	maps.Copy(r.namespaces, all.namespaces)
	maps.Copy(r.faults, all.faults)
	return nil
}

func (r *rehearsal) absorb(branch *rehearsal) error {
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
