package trial

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// A baseline run reaches a scenario's end another way: without its faults, or with each input created as the scenario's
// edits leave it. The state-diverged check compares the end states. It needs threshold.MinBaselineRuns to see which fields
// vary anyway. A difference counts only once threshold.MaxBaselineRuns agree, since two often agree by chance on a count
// that depends on timing.

// baseline says how to make such runs.
type baseline struct {
	steps  []scenario.Step
	census bool
	// servedAtEnd lists the members that get a last round of work, unless servesAll is set.
	servedAtEnd []string
	servesAll   bool
	// createdSo is nil unless the edits are left out.
	createdSo run.Changed
}

func (b baseline) servesAtEnd(namespace string) bool {
	return b.servesAll || slices.Contains(b.servedAtEnd, namespace)
}

// baselineKey identifies a baseline. Trials with the same key share their baseline runs.
type baselineKey struct {
	subject  *subject.Subject
	scenario string
	options  string
	// withCalls is set if the steps call Go functions, which the scenario's text does not show.
	withCalls *scenario.Scenario
}

// baselineRun is what is kept of a baseline run: its end state, and the requests in it.
type baselineRun struct {
	counts   history.EndState
	contents map[string]history.Contents
	requests map[int][]seenRequest
}

// faultFree is the baseline that can be made before the scenario's own run.
func (t trial) faultFree() baseline {
	return baseline{steps: withoutFaults(t.scenario.Steps), census: t.needsOwnBaseline(), servesAll: true}
}

// compareWith puts the end states of at least n baseline runs into a history's baseline.
func (t trial) compareWith(ctx context.Context, b baseline, n int, into *history.Baseline) error {
	baselineRuns, err := t.baselineRuns(ctx, b, n)
	into.DropEndStates()
	into.CreatedSo, into.VaryingFields = b.createdSo != nil, t.varyingFields()
	for _, baselineRun := range baselineRuns {
		into.FaultFreeStates, into.FaultFreeContents = append(into.FaultFreeStates, baselineRun.counts), append(into.FaultFreeContents, baselineRun.contents)
	}
	return err
}

// compareWithPreflight reports whether the end state is one that the preflight had too, and if so makes that the
// history's baseline. The inputs are part of an end state, so such a one is right for them.
func (t trial) compareWithPreflight(h *history.History) bool {
	for _, state := range t.profile.EndStates {
		counts, contents := history.EndState{}, map[string]history.Contents{}
		for namespace := range h.EndState() {
			census := state[run.ProfileTenant]
			if namespace == "" {
				census = state[""]
			}
			counts[namespace], contents[namespace] = census.Counts, census.Contents
		}
		h.FaultFreeStates, h.FaultFreeContents, h.VaryingFields = []history.EndState{counts}, []map[string]history.Contents{contents}, t.varyingFields()
		if !check.Differs(h) {
			return true
		}
	}
	return false
}

// varyingFields lists those that differed between the preflight's two pieces of work, or between two baseline runs.
func (t trial) varyingFields() (fields []string) {
	for _, state := range t.profile.EndStates {
		for _, census := range state {
			fields = append(fields, gather.VaryingFields(census.Contents)...)
		}
	}
	for key, runs := range t.env.baselines {
		if key.subject == t.subject && len(runs) > 1 {
			for namespace, first := range runs[0].contents {
				fields = append(fields, first.FieldsUnlike(runs[1].contents[namespace])...)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(fields)))
}

// baselineRuns returns the runs of a baseline, and makes more until there are n. It returns fewer if one does not reach
// its end.
func (t trial) baselineRuns(ctx context.Context, b baseline, n int) ([]baselineRun, error) {
	plain := &scenario.Scenario{Name: "fault-free", HTTP1: t.scenario.HTTP1 || t.options.HTTP1, Steps: numbered(b.steps)}
	if t.activity = ", without faults"; b.createdSo != nil {
		t.activity = ", with the input created so"
	}
	options := t.runOptions()
	options.Census, options.CreatedSo, options.Linger = b.census, b.createdSo, t.timeouts().Quiet
	if b.census {
		options.ServeAtEnd = b.servesAtEnd
	}
	key := baselineKey{t.subject, string(scenario.Print(plain)), fmt.Sprint(b.census, b.servedAtEnd, b.servesAll, b.createdSo), nil}
	if len(scenario.Calls(plain.Steps)) > 0 {
		key.withCalls = t.scenario
	}
	// Only the first runs are shared between control planes. Those that confirm a difference are made on this one, so
	// that whatever differs between two of them drops out.
	if len(t.env.baselines[key]) < threshold.MinBaselineRuns {
		shared := t.options.Shared.baselineFor(key)
		shared.Lock()
		defer shared.Unlock()
		if len(shared.runs) > len(t.env.baselines[key]) {
			t.env.baselines[key] = slices.Clone(shared.runs)
		}
		defer func() {
			shared.runs = slices.Clone(t.env.baselines[key][:min(len(t.env.baselines[key]), threshold.MinBaselineRuns)])
		}()
	}
	for len(t.env.baselines[key]) < n {
		// The first extra run waits before it reads the end state. Fields that only change with time then differ
		// between baseline runs, and are ignored.
		if options.EndStateDelay = 0; len(t.env.baselines[key]) == threshold.MinBaselineRuns {
			options.EndStateDelay = t.timeToFinish()
		}
		recording, err := run.Record(ctx, t.env.Host, t.subject, t.profile, plain, options)
		if err != nil {
			return t.env.baselines[key], err
		}
		if res := check.Judge(recording.History, t.subject); res.CutShort && b.createdSo != nil {
			return t.env.baselines[key], &createdSoError{recording, res}
		} else if res.CutShort {
			return t.env.baselines[key], nil
		}
		t.env.baselines[key] = append(t.env.baselines[key], baselineRun{recording.History.EndState(), recording.History.EndContents(), requestsIn(recording)})
	}
	return t.env.baselines[key], nil
}

// createdSoError holds a run whose inputs were created as the edits would leave them, and that did not reach its end.
type createdSoError struct {
	recording run.Recording
	result    result.Scenario
}

func (*createdSoError) Error() string { return "a run with the input created so did not reach its end" }

// inPlaceOf returns the run to judge. A crash counts. Work that is not done does not, since a subject may accept a value only
// as a change of another.
func (e *createdSoError) inPlaceOf(own run.Recording) run.Recording {
	if slices.ContainsFunc(e.result.Violations, func(v result.Violation) bool { return v.Check == check.Crash }) {
		addNote(e.recording.History, "this run created each input as the scenario's changes would leave it")
		return e.recording
	}
	own.History.DropEndStates()
	addNote(own.History, e.Error()+", so the end state was not compared")
	return own
}
