package trial

import (
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// A change without a name and a rewind with `each` leave a choice open. The scenario is then run once for each case.

// scenarioCase is the scenario with one such choice made.
type scenarioCase struct {
	label     string
	steps     []scenario.Step
	isFurther bool
}

func isOpenChange(step scenario.Step) bool { return step.Change != nil && step.Change.Name == "" }
func isOpenRewind(step scenario.Step) bool { return step.Rewind != nil && step.Rewind.Each != "" }

// cases makes the first choice that is open. It returns false if none is.
func (t trial) cases() (_ []scenarioCase, isOpen bool) {
	if open, found := scenario.Find(t.scenario.Steps, isOpenChange); found {
		return t.casesOfChanges(open.Change), true
	}
	if open, found := scenario.Find(t.scenario.Steps, isOpenRewind); found {
		return t.casesOfResources(open.Rewind), true
	}
	return nil, false
}

func (t trial) casesOfChanges(open *scenario.Change) (cases []scenarioCase) {
	for _, p := range t.subject.Tenant.Probes {
		for i, c := range p.Changes {
			if open.Probe == "" || open.Probe == p.Name {
				cases = append(cases, scenarioCase{label: "change " + c.Name + " of " + p.Name, steps: withChanges(t.scenario.Steps, p.Name, p.Changes[:i+1])})
			}
		}
	}
	return cases
}

// withChanges has each open change step make the last of the changes. The others are made once before it: in that step
// with `together`, and otherwise before the first top-level step that disturbs or edits.
func withChanges(steps []scenario.Step, probe string, changes []subject.Change) []scenario.Step {
	named := func(open scenario.Step, c subject.Change) scenario.Step {
		return scenario.Step{Change: &scenario.Change{Namespaces: open.Change.Namespaces, Probe: probe, Name: c.Name}, Line: open.Line}
	}
	first, _ := scenario.Find(steps, isOpenChange)
	var together, inCalm []scenario.Step
	for _, c := range changes[:len(changes)-1] {
		if step := named(first, c); first.Change.Together {
			together = append(together, step)
		} else {
			inCalm = append(inCalm, step, doneAfter(step))
		}
	}
	at := slices.IndexFunc(steps, func(step scenario.Step) bool {
		return scenario.Has([]scenario.Step{step}, func(inner scenario.Step) bool { return disturbs(inner) || edits(inner) })
	})
	// The tenant needs its work first.
	for i := at; i < len(steps) && !scenario.Has(steps[i:i+1], isOpenChange); i++ {
		if step := steps[i]; step.Work != nil || step.Namesake != nil || step.Expect != nil && step.Expect.Served != nil {
			at = i + 1
		}
	}
	return scenario.Rewrite(slices.Concat(steps[:at], inCalm, steps[at:]), func(step scenario.Step) []scenario.Step {
		if !isOpenChange(step) {
			return []scenario.Step{step}
		}
		before := together
		together = nil
		return append(before, named(step, changes[len(changes)-1]))
	})
}

// casesOfResources goes by the watches of the preflight. Those of inputs come first.
func (t trial) casesOfResources(open *scenario.Rewind) (cases []scenarioCase) {
	var resources []string
	for _, r := range t.profile.Requests {
		isMeant := open.Process == scenario.AllProcesses || (scenario.Match{Process: open.Process}).Matches(r)
		if isMeant && r.MayLeadToOldView() && !r.IsForLease() {
			resources = append(resources, r.GroupResource())
		}
	}
	var further []scenarioCase
	for _, resource := range slices.Compact(slices.Sorted(slices.Values(resources))) {
		c := scenarioCase{label: "old view of " + resource, isFurther: !slices.Contains(t.profile.Inputs, resource)}
		c.steps = scenario.Rewrite(t.scenario.Steps, func(step scenario.Step) []scenario.Step {
			if isOpenRewind(step) {
				step.Rewind = &scenario.Rewind{Process: step.Rewind.Process, Resource: resource, Steps: step.Rewind.Steps}
			}
			return []scenario.Step{step}
		})
		if !c.isFurther {
			cases = append(cases, c)
		} else if open.Each == scenario.EachWatch {
			further = append(further, c)
		}
	}
	return append(cases, further...)
}

// judgeCases runs each case that belongs to the trial's share, and merges the results.
func (t trial) judgeCases(ctx context.Context, all []scenarioCase) (result.Scenario, error) {
	cases := t.shareOfCases(all)
	if len(cases) == 0 {
		return t.inapplicable(t.whyNoCase(all)), nil
	}
	var results, failures []result.Scenario
	var tried []string
	sweep := result.Sweep{Points: len(all) - len(cases)}
	for _, c := range cases {
		one := t.withSteps(c.steps)
		one.activity += ", " + c.label
		res, err := one.judge(ctx)
		if err != nil {
			return res, err
		}
		if res.Sweep.Points == 0 && !res.Inapplicable {
			res.Sweep = result.Sweep{Points: 1, Run: 1}
			if wasJudged(res) {
				res.Sweep.Covered = 1
			}
		}
		sweep = sweep.Plus(res.Sweep)
		for _, point := range res.Tried {
			tried = append(tried, c.label+": "+point)
		}
		if res.Verdict == result.Pass && res.Tried == nil {
			tried = append(tried, c.label)
		}
		if res.Verdict == result.Fail {
			if res.Notes = append(res.Notes, "it failed with "+c.label); res.Narrowed == nil {
				res.Narrowed = one.printed()
			}
			if hasNewFinding(res, results) {
				failures = append(failures, res)
			}
		}
		// Whether anything is cleaned up depends on the change, but not on the resource that is shown old.
		holdsForAll := res.Reason == run.CleansUpNothing && !scenario.Has(t.scenario.Steps, isOpenChange)
		if results = append(results, res); len(failures) > 0 && t.options.OnFailure != FindAll || holdsForAll {
			break
		}
	}
	res := merge(results)
	if res.Tried, res.Sweep, res.Narrowed = tried, sweep, nil; len(failures) == 1 {
		res.Narrowed = failures[0].Narrowed
	}
	return res, nil
}

// shareOfCases leaves the changes whole, since the sweep within each is divided.
func (t trial) shareOfCases(all []scenarioCase) []scenarioCase {
	if scenario.Has(t.scenario.Steps, isOpenChange) {
		return all
	}
	return shareOf(t.options.Share, all, func(c scenarioCase) bool { return c.isFurther })
}

func (t trial) whyNoCase(all []scenarioCase) string {
	switch {
	case len(all) > 0:
		return t.options.Share.whyEmpty()
	case scenario.Has(t.scenario.Steps, isOpenChange):
		return noChanges
	}
	return "the subject lists no such resource from version 0, so its view of one cannot be old"
}

func (t trial) withSteps(steps []scenario.Step) trial {
	t.scenario = new(*t.scenario)
	t.scenario.Steps = steps
	return t
}
