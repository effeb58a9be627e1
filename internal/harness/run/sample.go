package run

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

const (
	// A sample is taken again until two agree, for at most steadyWithin. The checks allow for one that never does.
	steadyWithin = 100 * time.Millisecond
	// longestBackOff is client-go's cap of 30 s with its jitter.
	longestBackOff = 65 * time.Second
)

// sampler is what the runner remembers between samples.
type sampler struct {
	takenAfterStep int64
	taken          bool
	// failure is why a process that has pprof could not be sampled the last time.
	failure map[string]error
}

// sample measures every process, once per step.
func (r *runner) sample(ctx context.Context) error {
	if r.branches.Load() > 0 || r.sampler.taken && r.sampler.takenAfterStep == r.steps.Load() {
		return nil
	}
	return r.eachSample(ctx, func(process *launch.Process, load history.Load) (*history.Sample, error) {
		return r.steadySample(ctx, process, load)
	})
}

// sampleSettled gives whatever looks like growth its full time to drain, so that the checks can trust what is left.
func (r *runner) sampleSettled(ctx context.Context) error {
	if r.branches.Load() > 0 {
		return nil
	}
	return r.eachSample(ctx, func(process *launch.Process, load history.Load) (*history.Sample, error) {
		sample, err := r.steadySample(ctx, process, load)
		if err != nil || !r.stillGrowing(sample) {
			sample.Settled = true
			return sample, err
		}
		if r.hasLost(result.GoroutineLeak + process.Name) {
			return sample, nil
		}
		return r.awaitDrained(ctx, process, load)
	})
}

func (r *runner) awaitDrained(ctx context.Context, process *launch.Process, load history.Load) (sample *history.Sample, err error) {
	start := r.Recorder.Now()
	since := start
	expired := r.past(func(s *history.State) time.Duration { return s.Deadline("", since) })
	drained, err := poll.Until(ctx, expired, func() (bool, error) {
		r.closeIdle()
		sample = r.measure(ctx, process, load, nil)
		if now := r.Recorder.Now(); check.AnyBackingOff(r.Recorder.History(), sample) && now < start+longestBackOff {
			since = now
		}
		return !r.stillGrowing(sample), nil
	})
	if !drained && err == nil {
		r.lose(result.GoroutineLeak + process.Name)
		sample.Descriptors = r.measure(ctx, process, load, r.namePort).Descriptors
	}
	sample.Settled = true
	return sample, err
}

func (r *runner) stillGrowing(sample *history.Sample) bool {
	h := r.Recorder.History()
	return history.Ask(r.Recorder, func(s *history.State) bool { return check.StillGrowing(s, h, sample) })
}

func (r *runner) eachSample(ctx context.Context, take func(*launch.Process, history.Load) (*history.Sample, error)) error {
	r.sampler.taken, r.sampler.takenAfterStep = true, r.steps.Load()
	load := r.load()
	r.closeIdle()
	for _, process := range r.Group.Processes {
		if !process.IsReady() {
			continue
		}
		sample, err := take(process, load)
		if err != nil {
			return err
		}
		r.Recorder.Record(history.Event{Sample: sample})
	}
	return context.Cause(ctx)
}

func (r *runner) closeIdle() {
	r.Prober.HTTP.CloseIdle()
	r.Proxy.CloseIdle()
}

func (r *runner) steadySample(ctx context.Context, process *launch.Process, load history.Load) (sample *history.Sample, err error) {
	_, err = poll.Until(ctx, poll.After(steadyWithin), func() (bool, error) {
		previous := sample
		sample = r.measure(ctx, process, load, nil)
		return previous != nil && totals(previous) == totals(sample), nil
	})
	return sample, err
}

func totals(sample *history.Sample) (counts [2]int) {
	for _, g := range sample.Goroutines {
		counts[0] += g.Count
	}
	for _, d := range sample.Descriptors {
		counts[1] += d.Count
	}
	return counts
}

// measure leaves out what cannot be read.
func (r *runner) measure(ctx context.Context, process *launch.Process, load history.Load, namePort func(int) string) *history.Sample {
	sample := &history.Sample{Process: process.Name, Step: int(r.lastStep()), Load: load}
	var stacks []observe.StackCount
	var err error
	switch {
	case process.InProcess != nil:
		stacks, err = process.InProcess.Owner.Goroutines()
	case process.Pprof != nil:
		stacks, err = r.Prober.HTTP.Goroutines(ctx, *process.Pprof)
	}
	if r.sampler.failure == nil {
		r.sampler.failure = map[string]error{}
	}
	r.sampler.failure[process.Name] = err
	for _, s := range stacks {
		sample.Goroutines = append(sample.Goroutines, history.Goroutines{Stack: r.Recorder.Intern(s.Stack), Count: s.Count})
	}
	if process.InProcess == nil && observe.CanCountDescriptors() {
		sample.Descriptors, _ = observe.Descriptors(process.PIDs(), namePort)
	}
	return sample
}

func (r *runner) namePort(port int) string {
	for _, process := range r.Group.Processes {
		address, _ := r.Proxy.Endpoint(process.Name)
		if parsed, err := url.Parse(address); err == nil && parsed.Port() == strconv.Itoa(port) {
			return "the API server"
		}
	}
	return ""
}

// load counts the members, and the rounds of work and the objects that they hold.
func (r *runner) load() history.Load {
	load := history.Load{Faults: r.activeFaults()}
	r.mu.Lock()
	defer r.mu.Unlock()
	load.Objects = len(r.applied)
	probes := len(r.subject.Tenant.Probes)
	for namespace, t := range r.tenants {
		if r.Namespaces.IsMember(namespace) {
			load.Members++
			load.Objects += (len(t.live) + probes - 1) / probes
		}
	}
	return load
}

// unreadableProfile reports a pprof endpoint that failed at the last look: a leak would then go unseen.
func (r *runner) unreadableProfile() error {
	for _, process := range r.Group.Processes {
		if err := r.sampler.failure[process.Name]; err != nil {
			return &noEvidence{reason: fmt.Sprintf("the goroutines of %s could not be read: %v", process.Name, err)}
		}
	}
	return nil
}
