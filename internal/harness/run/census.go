package run

import (
	"context"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// census counts, for each member, the objects that the subject made and that still exist, by resource.
type census map[string]map[string]int

type faultFreeKey struct {
	subject  *subject.Subject
	scenario string
}

// executeAndCompare runs the scenario and, if its faults can interrupt a committed write, gathers the evidence for
// state-diverged. One fault-free run is enough while the counts agree. A second one is made only to confirm a difference.
func (r *runner) executeAndCompare(ctx context.Context) (trouble error, h *history.History, err error) {
	var expected, found census
	if interruptsWrites(r.scenario) {
		if expected, err = r.faultFreeCensus(ctx, 0); err != nil {
			return nil, nil, err
		}
	}
	if expected != nil {
		r.epilogue = func(ctx context.Context) (err error) {
			_, err = poll.Until(ctx, poll.After(r.subject.Timeouts.Released), func() (bool, error) {
				found, err = r.takeSteadyCensus(ctx)
				return found.equal(expected), err
			})
			return err
		}
	}
	if trouble, err = r.execute(ctx); err != nil {
		return nil, nil, err
	}
	h = r.Recorder.History()
	if found == nil || trouble != nil {
		return trouble, h, nil
	}
	confirmed := expected
	if !found.equal(expected) {
		if confirmed, err = r.faultFreeCensus(ctx, 1); err != nil {
			return nil, nil, err
		}
	}
	return nil, withCensus(h, found, expected, confirmed), nil
}

func (r *runner) comparing() bool { return r.epilogue != nil }

func interruptsWrites(sc *scenario.Scenario) (interrupts bool) {
	scenario.Walk(sc.Steps, func(step scenario.Step) {
		interrupts = interrupts || step.Fault != nil && (step.Fault.LoseResponse || step.Fault.Kill)
	})
	return interrupts
}

// faultFreeCensus returns the nth run's census of the scenario without its faults, or nil if that run fell short.
func (r *runner) faultFreeCensus(ctx context.Context, n int) (census, error) {
	plain := &scenario.Scenario{Name: "fault-free", HTTP1: r.scenario.HTTP1 || r.options.HTTP1, Steps: withoutFaults(r.scenario.Steps)}
	key := faultFreeKey{r.subject, string(scenario.Print(plain))}
	for len(r.env.faultFree[key]) <= n {
		var counts census
		twin := &runner{env: r.env, subject: r.subject, scenario: plain, profile: r.profile}
		twin.epilogue = func(ctx context.Context) (err error) {
			counts, err = twin.takeSteadyCensus(ctx)
			return err
		}
		if _, err := twin.execute(ctx); err != nil {
			return nil, err
		}
		if err := r.env.install(ctx, r.subject); err != nil || counts == nil {
			r.notes = append(r.notes, "the scenario does not run to its end without its faults, so state-diverged had nothing to compare")
			return nil, err
		}
		r.env.faultFree[key] = append(r.env.faultFree[key], counts)
	}
	return r.env.faultFree[key][n], nil
}

func withoutFaults(steps []scenario.Step) []scenario.Step {
	var plain []scenario.Step
	for _, step := range steps {
		switch {
		case step.Fault != nil, step.Heal != "", step.Expect != nil && step.Expect.Fired != "":
			continue
		case step.Gap != nil:
			plain = append(plain, withoutFaults(step.Gap.Steps)...)
			continue
		case step.Repeat != nil:
			step.Repeat = &scenario.Repeat{Times: step.Repeat.Times, Steps: withoutFaults(step.Repeat.Steps)}
		case step.Parallel != nil:
			step.Parallel = slices.Clone(step.Parallel)
			for i, branch := range step.Parallel {
				step.Parallel[i] = withoutFaults(branch)
			}
		}
		plain = append(plain, step)
	}
	return plain
}

// takeSteadyCensus counts until nothing has changed for the quiet time, or the time for a release has run out.
func (r *runner) takeSteadyCensus(ctx context.Context) (counts census, err error) {
	_, err = poll.Until(ctx, poll.After(r.subject.Timeouts.Released), func() (bool, error) {
		if counts, err = r.takeCensus(ctx); err != nil {
			return false, err
		}
		return poll.Throughout(ctx, r.subject.Timeouts.Quiet, func() (bool, error) {
			again, err := r.takeCensus(ctx)
			return again.equal(counts), err
		})
	})
	return counts, err
}

// takeCensus leaves out a namespace that served work after it left: how much of that was done is chance.
func (r *runner) takeCensus(ctx context.Context) (census, error) {
	counts := census{}
	members, _ := r.partition()
	for _, namespace := range members {
		if !r.racedALeave(namespace) {
			counts[namespace] = map[string]int{}
		}
	}
	made := map[objects.Ref]map[string]bool{}
	for _, ref := range createdBySubject(r.Recorder.History()) {
		if counts[ref.Namespace] != nil && ref.Resource.Resource != "events" {
			collection := objects.Ref{Resource: ref.Resource, Namespace: ref.Namespace}
			if made[collection] == nil {
				made[collection] = map[string]bool{}
			}
			made[collection][ref.Name] = true
		}
	}
	for collection, names := range made {
		items, err := r.Prober.Objects.List(ctx, collection)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if names[item.GetName()] && item.GetDeletionTimestamp() == nil {
				counts[collection.Namespace][collection.Resource.GroupResource().String()]++
			}
		}
	}
	return counts, nil
}

func (r *runner) racedALeave(namespace string) bool {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	return t.racedLeave
}

func (c census) equal(other census) bool {
	for namespace, counts := range c {
		if theirs, compared := other[namespace]; compared && !maps.Equal(counts, theirs) {
			return false
		}
	}
	return true
}

// withCensus puts the counts into the history, beside those on which the fault-free runs agree.
func withCensus(h *history.History, found, first, second census) *history.History {
	var events []history.Event
	for _, namespace := range slices.Sorted(maps.Keys(found)) {
		if first[namespace] == nil || second[namespace] == nil {
			continue
		}
		agreed := map[string]int{}
		for _, counts := range []map[string]int{found[namespace], first[namespace]} {
			for resource := range counts {
				if count := first[namespace][resource]; count == second[namespace][resource] {
					agreed[resource] = count
				}
			}
		}
		events = append(events, history.Event{At: h.End, Census: &history.Census{Namespace: namespace, Counts: found[namespace], FaultFree: agreed}})
	}
	teardown := slices.IndexFunc(append(h.Events, history.Event{At: h.End + 1}), func(e history.Event) bool { return e.At > h.End })
	h.Events = slices.Insert(h.Events, teardown, events...)
	return h
}
