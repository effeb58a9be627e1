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

// pollWindow is how long a plan watches a former tenant for requests. A subject that polls is silent most of the time.
const pollWindow = time.Second

type namespaceState int

const (
	absent namespaceState = iota
	outsider
	member
)

// draft is a plan that is being built, with the state that its steps so far lead to.
type draft struct {
	subject *subject.Subject
	steps   []scenario.Step
	// states has every namespace that the plan has ever created.
	states map[string]namespaceState
	// served holds the members that have been seen served since they joined.
	served map[string]bool
	faults int
	// features name what the plan tries, so that it can be compared with earlier plans.
	features []string
}

func newDraft(s *subject.Subject) *draft {
	return &draft{subject: s, states: map[string]namespaceState{}, served: map[string]bool{}}
}

func (d *draft) add(step scenario.Step) { d.steps = append(d.steps, step) }

// nested calls write, and returns the steps that it added instead of keeping them in the plan.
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

// leave ends a membership. Where every namespace is a tenant, it deletes the namespace.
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

// withdraw deletes the member's inputs, so it no longer counts as served.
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

// joinAndServe makes the namespace a member that has been served, unless it is one already.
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

// addFinalExpectations expects each member to be served, and each other namespace to be released. The harness would
// check that at the end anyway, but this way a failure points at a step.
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
