package live

import (
	"context"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// pulse is how often a running harness looks at the clock.
const pulse = 100 * time.Millisecond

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
	if length := max(now.Sub(last), now.Round(0).Sub(last.Round(0))); length >= threshold.ShortestPause {
		r.append(history.Event{Pause: &history.Pause{Since: last.Sub(r.start), Length: length}})
	}
}
