package session

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

const starvationPeriod = time.Second

// processorTime is how long a thread has run, and how long it has been ready to run without a processor.
type processorTime struct{ running, waiting time.Duration }

// lostShare is the part of a period that a process lost by waiting. A process that wanted nothing has lost nothing,
// however busy the machine was.
func (t processorTime) lostShare(period time.Duration) float64 {
	return float64(t.waiting) / float64(max(t.running+t.waiting, period))
}

// watchForStarvation records each period in which a child process of the subject, or a server, was starved. Only
// Linux tells. A run with shortened timeouts decides no verdict, and is not watched.
func (s *Session) watchForStarvation(ctx context.Context) (teardown, error) {
	if s.Timeouts != s.Subject.Timeouts {
		return neverFails(func() {}), nil
	}
	ctx, stop := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		defer s.host.isStarved.Store(false)
		threads, last := map[int]processorTime{}, time.Now()
		for _, pid := range s.host.Cluster.PIDs() {
			usedSince(pid, threads)
		}
		for poll.Sleep(ctx, starvationPeriod) == nil {
			pids := s.host.Cluster.PIDs()
			for _, process := range s.Group.Processes() {
				if process.InProcess == nil && process.HasStarted() {
					pids = append(pids, process.PIDs()...)
				}
			}
			period, isStarved := time.Since(last), false
			last = last.Add(period)
			for _, pid := range pids {
				isStarved = usedSince(pid, threads).lostShare(period) >= threshold.StarvedShare || isStarved
			}
			if s.host.isStarved.Store(isStarved); isStarved {
				s.Recorder.Record(history.Event{Starved: period})
			}
		}
	})
	return neverFails(func() {
		stop()
		watching.Wait()
	}), nil
}

// usedSince adds up what the process's threads have used since they were last seen, and updates seen.
func usedSince(pid int, seen map[int]processorTime) (used processorTime) {
	threads, _ := procfs.AllThreads(pid)
	for _, thread := range threads {
		if stat, err := thread.Schedstat(); err == nil {
			now, before := processorTime{time.Duration(stat.RunningNanoseconds), time.Duration(stat.WaitingNanoseconds)}, seen[thread.PID]
			used = processorTime{used.running + now.running - before.running, used.waiting + now.waiting - before.waiting}
			seen[thread.PID] = now
		}
	}
	return used
}
