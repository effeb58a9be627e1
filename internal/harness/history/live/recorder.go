// Package live records a history while it happens, on the real clock, and keeps the model's state of it current.
package live

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// Recorder writes a history and keeps its State current. It is safe for concurrent use.
type Recorder struct {
	start time.Time

	mu         sync.Mutex
	history    history.History
	state      *model.State
	stackIndex map[string]int
	tap        func(history.Event)
	// lastPulse is when the harness was last seen to run. It is zero unless pauses are watched for.
	lastPulse time.Time
}

// NewRecorder starts the clock of a history that has no events yet.
func NewRecorder(blank history.History) *Recorder {
	return &Recorder{start: time.Now(), history: blank, state: model.NewState(&blank), stackIndex: map[string]int{}}
}

// Now reads the history's clock.
func (r *Recorder) Now() time.Duration { return time.Since(r.start) }

// Record stamps the event with the time and appends it.
func (r *Recorder) Record(e history.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notePause()
	r.append(e)
}

// RecordSight records a look at a result unless it tells the model nothing new. It returns the obligations that it decided.
func (r *Recorder) RecordSight(sight history.Sight) []model.Obligation {
	return Ask(r, func(s *model.State) []model.Obligation {
		if !s.Ledger.IsNews(sight) {
			return nil
		}
		r.append(history.Event{Sight: &sight})
		return s.Ledger.Decided()
	})
}

func (r *Recorder) append(e history.Event) {
	e.At = r.Now()
	r.history.Events = append(r.history.Events, e)
	r.state.Apply(e)
	if r.tap != nil {
		r.tap(e)
	}
}

// Tap shows every later event to listen, in order. listen must be quick and must not call the Recorder.
func (r *Recorder) Tap(listen func(history.Event)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tap = listen
}

// Ask answers a question about the present state. The answer must not point into it.
func Ask[T any](r *Recorder, question func(*model.State) T) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notePause()
	r.state.Now = r.Now()
	return question(r.state)
}

// AskOfHistory is Ask for a question that also needs what has been recorded, which it must not keep.
func AskOfHistory[T any](r *Recorder, question func(*history.History, *model.State) T) T {
	return Ask(r, func(s *model.State) T { return question(&r.history, s) })
}

// Intern returns the index of a stack in the history, so that samples need not repeat it.
func (r *Recorder) Intern(stack history.Stack) int {
	key := stack.Key()
	r.mu.Lock()
	defer r.mu.Unlock()
	index, known := r.stackIndex[key]
	if !known {
		index = len(r.history.Stacks)
		r.stackIndex[key] = index
		r.history.Stacks = append(r.history.Stacks, stack.Clone())
	}
	return index
}

// IsAtRest reports whether one step has lasted a while in which little has happened. A process that is starting may
// be busy without a sign of it.
func (r *Recorder) IsAtRest() bool {
	const while, few = 3 * time.Second, 60
	r.mu.Lock()
	defer r.mu.Unlock()
	since, events := r.Now()-while, r.history.Events
	recent := events[max(0, len(events)-few):]
	isFresh := func(e history.Event) bool { return e.Step != nil && e.At > since }
	if r.state.Step.Number == 0 || r.history.End != 0 || recent[0].At > since || slices.ContainsFunc(recent, isFresh) {
		return false
	}
	return !r.state.IsAnyStarting()
}

// Awaited names a process that is starting, or else a result that is owed. It returns "" if there is neither.
func (r *Recorder) Awaited() string {
	return AskOfHistory(r, func(h *history.History, s *model.State) string {
		if s.IsAnyStarting() && h.End == 0 {
			return "the subject to be ready"
		}
		for _, e := range slices.Backward(h.Events) {
			if e.Step != nil {
				break
			}
			if e.Sight == nil {
				continue
			}
			for _, o := range s.Ledger.Open(e.Sight.Namespace) {
				if want := map[model.Kind]string{model.Appear: e.Sight.Want, model.Vanish: e.Sight.WantGone}[o.Must]; o.Work == e.Sight.Work && want != "" {
					return want + " in " + o.Namespace
				}
			}
		}
		return ""
	})
}

// StopJudging marks the start of the teardown, once.
func (r *Recorder) StopJudging() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.history.End = cmp.Or(r.history.End, r.Now())
}

// History returns what has been recorded so far.
func (r *Recorder) History() *history.History {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notePause()
	snapshot := r.history
	snapshot.Events = slices.Clip(snapshot.Events)
	snapshot.Stacks = slices.Clip(snapshot.Stacks)
	if snapshot.End == 0 {
		snapshot.End = r.Now()
	}
	return &snapshot
}
