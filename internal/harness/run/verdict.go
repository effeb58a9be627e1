package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func newResult(sc *scenario.Scenario) result.Scenario {
	return result.Scenario{Name: sc.Name, Description: sc.Description, Source: sc.File, Violations: []result.Violation{}}
}

// judge runs the scenario and gives its verdict. A violation outranks missing evidence, which outranks a pass.
func (r *runner) judge(ctx context.Context) (result.Scenario, error) {
	start := time.Now()
	trouble, h, err := r.executeAndCompare(ctx)
	if err != nil {
		return result.Scenario{}, err
	}
	res := newResult(r.scenario)
	res.Seconds, res.History, res.Output = time.Since(start).Seconds(), h, r.output()
	res.NotChecked, res.Notes = r.notChecked(h), slices.Concat(r.notes, check.DoubtfulRetries(h))
	for _, v := range check.All(h) {
		if waiver := r.subject.WaiverFor(r.scenario.Name, v); waiver != nil {
			v.Waiver = waiver.Reason
			res.Waived = append(res.Waived, v)
		} else {
			res.Violations = append(res.Violations, v)
		}
	}

	cutShort := errors.Is(trouble, errStopEarly) || errors.Is(trouble, ErrSubjectExited)
	if trouble == nil {
		trouble = r.unfiredFault()
	}
	lacking, _ := errors.AsType[*noEvidence](trouble)
	switch {
	case len(res.Violations) > 0:
		res.Verdict = result.Fail
	case trouble == nil:
		res.Verdict = result.Pass
	case cutShort && len(res.Waived) > 0:
		res.Verdict, res.Reason = result.Skipped, "a waived violation ended the scenario before its last step"
	case lacking != nil && lacking.unfit:
		res.Verdict, res.Reason = result.Skipped, lacking.reason
	default:
		res.Verdict, res.Reason = result.Inconclusive, trouble.Error()
	}
	return res, nil
}

func (r *runner) unfiredFault() error {
	for _, fault := range history.Ask(r.Recorder, (*history.State).Faults) {
		if !fault.EverHit {
			return r.neverFired(fault.Name)
		}
	}
	return nil
}

func (r *runner) output() map[string][]byte {
	output := map[string][]byte{}
	for _, process := range r.Group.Processes {
		output[process.Name] = process.Output()
	}
	return output
}

// notChecked names the checks that had nothing to go on for some process, so that a pass claims no more than it shows.
func (r *runner) notChecked(h *history.History) map[string]string {
	tooFew := fmt.Sprintf("growth shows only over %d or more cycles", check.MinSamples-1)
	reasons := map[string]string{}
	for _, process := range r.Group.Processes {
		goroutines, descriptors := check.Compared(h, process.Name)
		switch {
		case process.Pprof == nil && process.InProcess == nil:
			reasons[result.GoroutineLeak] = process.Name + " has no pprof in the subject file"
		case !goroutines && reasons[result.GoroutineLeak] == "":
			reasons[result.GoroutineLeak] = tooFew
		}
		switch {
		case !observe.CanCountDescriptors():
			reasons[result.FDLeak] = "this platform cannot count another process's descriptors"
		case process.InProcess != nil:
			reasons[result.FDLeak] = process.Name + " shares its descriptors with the harness"
		case !descriptors:
			reasons[result.FDLeak] = tooFew
		}
		if !process.DetectsRaces() {
			reasons[result.DataRace] = process.Name + " is not a child process built with -race"
		}
		if process.Metrics == nil {
			reasons[result.MetricLeak] = process.Name + " has no metrics in the subject file"
		}
	}
	if !slices.ContainsFunc(r.probes(nil), func(p *subject.Probe) bool { return probe.IsFresh(p) || p.GoneAfterLeave }) {
		reasons[result.StaleOutput] = "no probe has $(NAME) in its expect, or goneAfter: [leave]"
	}
	if !slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Census != nil }) {
		reasons[result.StateDiverged] = "it is compared only after a lost response or a kill"
	}
	return reasons
}
