package run

import (
	"context"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// collect records what every collector reads at this moment.
func (r *runner) collect(ctx context.Context, occasion gather.Occasion) error {
	step := r.steps.Load()
	if r.branches.Load() > 0 || occasion == gather.InPassing && r.readAfterStep == step {
		return nil
	}
	if r.readAfterStep = step; r.settling {
		// The final settling is no further cycle.
		step--
	}
	return r.collectAt(ctx, gather.Moment{Occasion: occasion, Step: int(step), Load: r.load()})
}

// endCycle records the end of a cycle of an outermost repeat, and takes its readings.
func (r *runner) endCycle(ctx context.Context, cycle, cycles int) error {
	r.hasCycled = true
	r.Recorder.Record(history.Event{Cycled: true})
	return r.collectAt(ctx, gather.Moment{Occasion: gather.AfterCycle, Load: r.load(), Cycle: cycle, Cycles: cycles})
}

// collectLast takes the readings that end a process.
func (r *runner) collectLast(ctx context.Context, isBaseline bool) error {
	r.StopJudging()
	moment := gather.Moment{Occasion: gather.BeforeStop, Load: r.load(), IsBaseline: isBaseline}
	if len(r.options.Baseline.ShorterDumps) > 0 || r.options.DumpsAlways {
		moment.Drain = r.Timeouts.Released
	}
	return r.collectAt(ctx, moment)
}

func (r *runner) collectAt(ctx context.Context, moment gather.Moment) error {
	for _, collector := range r.collectors {
		for _, reading := range collector(moment) {
			if err := r.read(ctx, reading, moment.Occasion); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// read takes a reading and records it. Between steps it does so at once. Otherwise it reads again for as long as some check
// wants to give the subject more time. Once that has timed out for a reading, later ones that would need such a wait
// are dropped, because a check would take them for final.
func (r *runner) read(ctx context.Context, reading gather.Reading, occasion gather.Occasion) error {
	wait := check.NewWait(r.Recorder)
	var events []history.Event
	var until time.Duration
	_, err := poll.Until(ctx, poll.Never, func() (_ bool, err error) {
		began := r.Recorder.Now()
		if events, err = reading.Take(ctx, until != 0 && began > until); err != nil || occasion == gather.InPassing {
			return true, err
		}
		switch until = wait.Until(events...); {
		case until == 0:
		case r.hasTimedOut(reading.Name):
			events = nil
		case began <= until:
			return false, nil
		case occasion != gather.AtStart:
			r.markTimedOut(reading.Name)
		}
		return true, nil
	})
	if err != nil {
		return err
	}
	for _, e := range events {
		r.Recorder.Record(e)
	}
	return nil
}

// load counts the members, the rounds of work that they hold or share, and the objects of apply steps.
func (r *runner) load() history.Load {
	load := history.Load{Faults: r.activeFaults()}
	r.mu.Lock()
	defer r.mu.Unlock()
	load.Objects = len(r.applied)
	probes := len(r.Subject.Tenant.Probes)
	for namespace, t := range r.tenants {
		if r.Namespaces.IsMember(namespace) {
			load.Members++
			load.Objects += (len(t.live) + probes - 1) / probes
		} else if slices.ContainsFunc(t.live, func(j *job) bool { return j.Shared }) {
			load.Objects++
		}
	}
	return load
}
