package trial

import (
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// A survey is one run without faults through a tenant's whole life. It shows which kinds of request the subject sends
// in each phase of that life. The built-in sweeps take their points from it, where each would otherwise need a baseline
// run of its own, and it shows before the suite starts which of them have none.
type survey struct{ requests map[phase][]seenRequest }

// phase is the part of a tenant's life that a step begins.
type phase int

const (
	starting phase = iota
	joining
	// firstWork follows a join. laterWork also withdraws the work before it.
	firstWork
	laterWork
	updating
	withdrawing
	leaving
	deletingFormerTenant
	deletingMember
	// unsurveyed follows any step that the survey does not take.
	unsurveyed
)

// after returns the phase in which a step runs, if p is that of the step before.
func (p phase) after(step scenario.Step) phase {
	switch e := step.Expect; {
	case p == unsurveyed, step.Fault != nil, step.Heal != "", step.Repeat != nil, e != nil && e.Served == nil:
		return p
	case step.Join != nil:
		return joining
	case e != nil && p == joining:
		return firstWork
	case e != nil:
		return laterWork
	case step.Update != nil:
		return updating
	case step.Withdraw != nil:
		return withdrawing
	case step.Leave != nil:
		return leaving
	case step.Delete != nil && p == leaving:
		return deletingFormerTenant
	case step.Delete != nil:
		return deletingMember
	}
	return unsurveyed
}

// surveySteps takes the subject through each phase that it has.
func surveySteps(s *subject.Subject) []scenario.Step {
	a, b := []string{"team-a"}, []string{"team-b"}
	// A pause keeps the requests that trail one phase out of the next.
	expect := func(e scenario.Expect, tenant []string) []scenario.Step {
		return []scenario.Step{{Expect: &e}, {Expect: &scenario.Expect{Kept: tenant, For: s.Timeouts.Quiet}}}
	}
	served, done := expect(scenario.Expect{Served: a}, a), expect(scenario.Expect{Done: a}, a)
	steps := slices.Concat([]scenario.Step{{Join: a}}, served, served)
	if s.CanBeUpdated() {
		steps = slices.Concat(steps, []scenario.Step{{Update: a}}, done)
	}
	if s.CanWithdraw() {
		steps = slices.Concat(steps, []scenario.Step{{Withdraw: a}}, done, served)
	}
	if !s.Tenant.Join.Everyone() || s.CanWithdraw() {
		steps = slices.Concat(steps, []scenario.Step{{Leave: a}, {Expect: &scenario.Expect{Released: a}}, {Delete: &scenario.Delete{Namespaces: a}}})
	}
	return slices.Concat(steps, []scenario.Step{{Join: b}}, expect(scenario.Expect{Served: b}, b),
		[]scenario.Step{{Delete: &scenario.Delete{Namespaces: b}}, {Expect: &scenario.Expect{Released: b}}})
}

// Survey makes the survey of a subject that has passed its preflight, and leaves it in options.Shared. It leaves none
// if the run does not reach its end. The scenarios will show why.
func (e *Environment) Survey(ctx context.Context, s *subject.Subject, options Options) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	sc := &scenario.Scenario{Name: "survey", Steps: numbered(surveySteps(s))}
	runOptions := trial{options: options}.runOptions()
	runOptions.Linger = s.Timeouts.Quiet
	recording, err := run.Record(ctx, e.Host, s, e.profiles[s], sc, runOptions)
	if err != nil || check.Judge(recording.History, s).CutShort {
		return err
	}
	byStep := requestsIn(recording)
	found, p := &survey{map[phase][]seenRequest{starting: byStep[0]}}, starting
	isRepeated := false
	for i, step := range sc.Steps {
		// Only the first time through a phase counts, so that the writes in it can be numbered.
		if next := p.after(step); next != p {
			p, isRepeated = next, found.requests[next] != nil
		}
		if !isRepeated {
			found.requests[p] = append(append([]seenRequest{}, found.requests[p]...), byStep[i+1]...)
		}
	}
	options.Shared.survey = found
	return nil
}

// requestsFor returns the requests that a sweep can meet in these steps. areKnown is false if the steps do something that
// the survey did not.
func (s *survey) requestsFor(steps []scenario.Step, fault *scenario.Fault) (requests []seenRequest, areKnown bool) {
	if reachesBack(fault.Each) {
		for p := range unsurveyed {
			requests = append(requests, s.requests[p]...)
		}
		return requests, true
	}
	p, isArmed, isTaken := starting, false, map[phase]bool{}
	scenario.Walk(steps, func(step scenario.Step) {
		p, isArmed = p.after(step), isArmed || step.Fault == fault
		if isArmed && step.Fault == nil && !isTaken[p] {
			requests, isTaken[p] = append(requests, s.requests[p]...), true
		}
	})
	return requests, p != unsurveyed
}
