package model

import (
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Visitor is shown an event, and the state just before it.
type Visitor func(*State, history.Event)

// Replay shows visit each event that is judged, and last an empty one at the end of the run. Of a helper it shows only
// an exit. It returns the state at the end.
func Replay(h *history.History, visit Visitor) *State {
	return ReplayObligations(h, visit, func(*State, Obligation) {})
}

// ReplayObligations is Replay, and also shows each obligation that an event decides, with the state just after that event.
func ReplayObligations(h *history.History, visit Visitor, decided func(*State, Obligation)) *State {
	s := NewState(h)
	for _, e := range h.Events {
		if e.At > h.End {
			break
		}
		if s.Now = e.At; !isOfHelper(h, e) {
			visit(s, e)
		}
		s.Apply(e)
		for _, o := range s.Ledger.Decided() {
			decided(s, o)
		}
	}
	s.Now = h.End
	visit(s, history.Event{At: h.End})
	return s
}

// ReplayWithTeardown is Replay, and then the events of the teardown with the state at the end.
func ReplayWithTeardown(h *history.History, visit Visitor) {
	s := Replay(h, visit)
	for _, e := range h.Events {
		if e.At > h.End && !isOfHelper(h, e) {
			visit(s, e)
		}
	}
}

// Decision is an obligation, and when it was decided.
type Decision struct {
	At time.Duration
	Obligation
}

// Decisions returns every obligation that the history decides, in order.
func Decisions(h *history.History) (decisions []Decision) {
	ReplayObligations(h, func(*State, history.Event) {}, func(s *State, o Obligation) { decisions = append(decisions, Decision{s.Now, o}) })
	return decisions
}

func isOfHelper(h *history.History, e history.Event) bool {
	return e.Request != nil && h.IsHelper(e.Request.Process) || e.Process != nil && e.Process.What != history.Exited && h.IsHelper(e.Process.Name)
}
