package history

import (
	"context"
	"sync"
	"time"
)

const (
	// pulse is how often a running harness looks at the clock.
	pulse = 100 * time.Millisecond
	// shortestPause is well above what a busy machine does to a timer.
	shortestPause = time.Second
)

// Pause is a time in which the harness did not run, as after Ctrl-Z or while the machine slept. The subject's requests
// went unanswered then, and its events undelivered. It is recorded before anything else that follows it.
type Pause struct {
	// Since is on the history's clock, which stands still while some machines sleep. Length is by the wall clock then.
	Since  time.Duration `json:"since"`
	Length time.Duration `json:"length"`
}

// WatchForPauses has pauses recorded until stop is called.
func (r *Recorder) WatchForPauses() (stop func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastPulse = time.Now()
	ctx, cancel := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() {
		for ticks := time.Tick(pulse); ctx.Err() == nil; {
			select {
			case <-ticks:
			case <-ctx.Done():
			}
			r.mu.Lock()
			if r.notePause(); ctx.Err() != nil {
				r.lastPulse = time.Time{}
			}
			r.mu.Unlock()
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// notePause needs the lock. Whichever goroutine wakes first after a pause records it.
func (r *Recorder) notePause() {
	if r.lastPulse.IsZero() {
		return
	}
	now, last := time.Now(), r.lastPulse
	r.lastPulse = now
	// Round(0) leaves only the wall clock to compare.
	if length := max(now.Sub(last), now.Round(0).Sub(last.Round(0))); length >= shortestPause {
		r.append(Event{Pause: &Pause{Since: last.Sub(r.start), Length: length}})
	}
}

// Pauses returns the first pause, or nil, and the length of all together.
func (h *History) Pauses() (first *Pause, total time.Duration) {
	for _, e := range h.Events {
		if e.Pause == nil {
			continue
		}
		if total += e.Pause.Length; first == nil {
			first = e.Pause
		}
	}
	return first, total
}
