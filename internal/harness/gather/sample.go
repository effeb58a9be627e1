package gather

import (
	"context"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// gauge fills in its part of a sample, or says there why it cannot.
type gauge func(ctx context.Context, process *launch.Process, sample *history.Sample, last bool)

// samples measures each process that is ready, up to the end of the scenario.
func samples(s *session.Session, gauges ...gauge) Collector {
	return func(m Moment) (readings []Reading) {
		if m.Occasion > AtEnd {
			return nil
		}
		for _, process := range s.Group.UnderTest() {
			readings = append(readings, readingOf("sample", process, func(ctx context.Context, last bool) ([]history.Event, error) {
				// An idle connection costs the subject a descriptor and goroutines, and is no leak.
				s.Prober.HTTP.CloseIdle()
				s.Proxy.CloseIdle()
				sample, err := measureUntilStable(ctx, func() *history.Sample {
					sample := &history.Sample{Process: process.Name, Step: m.Step, Load: m.Load, Settled: m.Occasion >= AtRest}
					for _, measure := range gauges {
						measure(ctx, process, sample, last)
					}
					return sample
				})
				return []history.Event{{Sample: sample}}, err
			}))
		}
		return readings
	}
}

func measureUntilStable(ctx context.Context, measure func() *history.Sample) (sample *history.Sample, err error) {
	_, err = poll.Until(ctx, poll.After(threshold.SampleRetryTime), func() (bool, error) {
		previous := sample
		sample = measure()
		return previous != nil && totals(previous) == totals(sample), nil
	})
	return sample, err
}

func totals(sample *history.Sample) (counts [3]int) {
	counts[2] = sample.Threads
	for _, g := range sample.Goroutines {
		counts[0] += g.Count
	}
	for _, d := range sample.Descriptors {
		counts[1] += d.Count
	}
	return counts
}

func markUnread(sample *history.Sample, g history.Gauge, unread *history.Unread) {
	if sample.Unread == nil {
		sample.Unread = map[history.Gauge]*history.Unread{}
	}
	sample.Unread[g] = unread
}

func notOffered(why string) *history.Unread {
	return &history.Unread{Cause: history.NotOffered, Why: why}
}

// frozen records whether a signal has stopped the process. The probes may not notice that, if another process does
// their work.
func frozen(_ context.Context, process *launch.Process, sample *history.Sample, _ bool) {
	sample.Frozen = observe.AnyStopped(process.PIDs())
}
