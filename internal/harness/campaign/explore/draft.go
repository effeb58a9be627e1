package explore

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const firstTenant = "team-a"

// pollWindow is how long a plan watches a former tenant for polls, which are silent most of the time.
const pollWindow = time.Second

type namespaceState int

const (
	absent namespaceState = iota
	outsider
	member
)

// draft is a plan in the making, and the state that its steps lead to.
type draft struct {
	subject *subject.Subject
	steps   []scenario.Step
	// states has every namespace that was ever made.
	states map[string]namespaceState
	// served holds the members that have been seen served since they joined.
	served map[string]bool
	faults int
	// features are what the plan tries, for telling it from earlier ones.
	features []string
}

func newDraft(s *subject.Subject) *draft {
	return &draft{subject: s, states: map[string]namespaceState{}, served: map[string]bool{}}
}

func (d *draft) add(step scenario.Step) { d.steps = append(d.steps, step) }

// nested returns the steps that write adds, in place of adding them.
func (d *draft) nested(write func()) []scenario.Step {
	outer := d.steps
	d.steps = nil
	write()
	inner := d.steps
	d.steps = outer
	return inner
}

func (d *draft) canLeave() bool { return !d.subject.Tenant.Join.Everyone() }

func (d *draft) create(namespace string) {
	d.add(scenario.Step{Create: []string{namespace}})
	d.states[namespace] = outsider
}

func (d *draft) join(namespace string) {
	if d.states[namespace] != member {
		d.add(scenario.Step{Join: []string{namespace}})
		d.states[namespace], d.served[namespace] = member, false
	}
}

// leave deletes the namespace where that is the only way out.
func (d *draft) leave(namespace string) {
	switch {
	case d.states[namespace] != member:
	case d.canLeave():
		d.add(scenario.Step{Leave: []string{namespace}})
		d.states[namespace] = outsider
	default:
		d.delete(namespace)
	}
}

func (d *draft) delete(namespace string) {
	if d.states[namespace] != absent {
		d.add(scenario.Step{Delete: &scenario.Delete{Namespaces: []string{namespace}}})
		d.states[namespace] = absent
	}
}

func (d *draft) work(namespace string) { d.add(scenario.Step{Work: []string{namespace}}) }

func (d *draft) update(namespace string) { d.add(scenario.Step{Update: []string{namespace}}) }

func (d *draft) damage(namespace string) {
	d.add(scenario.Step{Damage: &scenario.Damage{Namespaces: []string{namespace}}})
}

// withdraw leaves the member with no finished work.
func (d *draft) withdraw(namespace string) {
	d.add(scenario.Step{Withdraw: []string{namespace}})
	d.served[namespace] = false
}

func (d *draft) expectDone(namespace string) { d.expect(scenario.Expect{Done: []string{namespace}}) }

func (d *draft) expect(e scenario.Expect) { d.add(scenario.Step{Expect: &e}) }

func (d *draft) expectServed(namespace string) {
	d.expect(scenario.Expect{Served: []string{namespace}})
	d.served[namespace] = true
}

func (d *draft) expectReleased(namespace string) {
	d.expect(scenario.Expect{Released: []string{namespace}})
}

// joinAndServe makes the namespace a member that has been served.
func (d *draft) joinAndServe(namespace string) {
	if d.join(namespace); !d.served[namespace] {
		d.expectServed(namespace)
	}
}

// release ends a membership, if there is one, and waits until the subject has let go.
func (d *draft) release(namespace string) {
	if d.states[namespace] == member {
		d.leave(namespace)
		d.expectReleased(namespace)
	}
}

func (d *draft) arm(f *scenario.Fault) {
	d.faults++
	f.Name = fmt.Sprintf("fault-%d", d.faults)
	d.add(scenario.Step{Fault: f})
}

// addFinalExpectations spells out what the harness would check at the end in any case, so that a failure points at a step.
func (d *draft) addFinalExpectations(linger time.Duration) {
	var members, others []string
	for _, namespace := range slices.Sorted(maps.Keys(d.states)) {
		switch {
		case d.justExpected(namespace):
		case d.states[namespace] == member:
			members = append(members, namespace)
		default:
			others = append(others, namespace)
		}
	}
	if members != nil {
		d.expect(scenario.Expect{Served: members})
	}
	if others != nil {
		d.expect(scenario.Expect{Released: others, For: linger})
	}
}

func (d *draft) justExpected(namespace string) bool {
	for _, step := range slices.Backward(d.steps) {
		if step.Expect == nil {
			break
		}
		if step.Expect.Kept == nil && slices.Contains(namespacesOf(step), namespace) {
			return true
		}
	}
	return false
}
