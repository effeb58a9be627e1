package run

import (
	"context"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// findLeftBehindAfterRemovals asks goleak about an in-process subject that still runs and has no tenant left.
// One-time growth is fine, so a stack counts only if it has gained a goroutine for every membership, of at least five.
func (r *runner) findLeftBehindAfterRemovals(ctx context.Context, members int) error {
	const fewestMemberships = 5
	memberships := 0
	for _, namespace := range r.Namespaces.Made() {
		memberships += r.Namespaces.Standing(namespace).Joins
	}
	if members > 0 || memberships < fewestMemberships {
		return nil
	}
	for _, process := range r.Group.Processes {
		if process.InProcess == nil {
			continue
		}
		atStart := r.goroutinesAtStart(process.Name)
		grew := func(s observe.StackCount) bool { return s.Count-atStart[r.Recorder.Intern(s.Stack)] >= memberships }
		if err := r.findLeftBehind(ctx, process, fmt.Sprintf("after %d removals", memberships), grew); err != nil {
			return err
		}
	}
	return nil
}

// goroutinesAtStart counts by stack in the first sample of the process's present run.
func (r *runner) goroutinesAtStart(process string) map[int]int {
	return history.Ask(r.Recorder, func(s *history.State) map[int]int {
		counts := map[int]int{}
		if samples := s.Process(process).Samples; len(samples) > 0 {
			for _, g := range samples[0].Goroutines {
				counts[g.Stack] = g.Count
			}
		}
		return counts
	})
}

// findLeftBehindAfterStop asks goleak about an in-process subject that has been stopped, and must have left nothing.
func (r *runner) findLeftBehindAfterStop() error {
	for _, process := range r.Group.Processes {
		if process.InProcess != nil {
			if err := r.findLeftBehind(context.Background(), process, "after it stopped", func(observe.StackCount) bool { return true }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *runner) findLeftBehind(ctx context.Context, process *launch.Process, when string, counts func(observe.StackCount) bool) error {
	var total int
	var excerpt []string
	released, backOffOver := poll.After(r.subject.Timeouts.Released), poll.After(longestBackOff)
	backingOff := false
	expired := func() bool { return released() && (!backingOff || backOffOver()) }
	clean, err := poll.Until(ctx, expired, func() (bool, error) {
		leaked, err := process.InProcess.Owner.Leaked(process.InProcess.BeforeStart)
		total, excerpt, backingOff = 0, nil, false
		for _, s := range leaked {
			if s.Stack.SleepsOutBackOff() {
				backingOff = true
			} else if counts(s) {
				total += s.Count
				excerpt = append(append(excerpt, fmt.Sprintf("%d of:", s.Count)), s.Stack.Describe()...)
			}
		}
		return total == 0, err
	})
	if !clean && err == nil {
		r.Recorder.Record(history.Event{Process: &history.ProcessNews{
			Name: process.Name, What: history.LeftBehind, Detail: fmt.Sprintf("has %d goroutines left %s", total, when), Excerpt: excerpt,
		}})
	}
	return err
}
