// Package gather holds the collectors. Each turns something about a running subject into events for the history,
// and knows nothing of what the checks will make of them.
package gather

import (
	"context"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
)

// Occasion is a kind of moment in a scenario.
type Occasion int

// The occasions.
const (
	// AtStart is when the subject has become ready, before the first step.
	AtStart Occasion = iota
	// InPassing is between steps. The runner does not wait for a better reading there.
	InPassing
	// AtRest is after a repeat or before a restart, and AtEnd is after the last wait of the scenario. At both, the
	// subject gets time to drain.
	AtRest
	AtEnd
	// AfterCycle is when an outermost repeat has been through its steps once more.
	AfterCycle
	// BeforeStop is when judging has stopped, so that a reading may end its process.
	BeforeStop
	// AfterStop is when the subject has been stopped.
	AfterStop
)

// Moment tells the collectors where in the scenario the runner is.
type Moment struct {
	Occasion Occasion
	Step     int
	Load     history.Load
	// Cycle counts from 1 to Cycles, and goes with AfterCycle.
	Cycle, Cycles int
	// IsBaseline marks the run with which others are compared, and Drain is how long to wait before a last reading.
	IsBaseline bool
	Drain      time.Duration
}

// isCycleToRead reports whether this is the end of a cycle in a repeat of at least that many. In a very long repeat it
// picks about history.LongRun cycles, evenly spaced.
func (m Moment) isCycleToRead(fewest int) bool {
	return m.Occasion == AfterCycle && m.Cycles >= fewest && (m.Cycles-m.Cycle)%max(1, m.Cycles/history.LongRun) == 0
}

// Reading is something to read at a moment. The runner may take it several times, and records the last.
type Reading struct {
	// Name tells it from the others, and is the same at every moment.
	Name string
	// Take takes the reading. last is true if it will not be taken again, so that it can add details which are costly to
	// read.
	Take func(ctx context.Context, last bool) ([]history.Event, error)
}

// readingOf makes a reading of a process. It yields nothing if the process is not ready, or ends or restarts meanwhile.
func readingOf(what string, process *launch.Process, take func(ctx context.Context, last bool) ([]history.Event, error)) Reading {
	return Reading{what + " of " + process.Name, func(ctx context.Context, last bool) ([]history.Event, error) {
		life := process.RunContext()
		if !process.IsReady() {
			return nil, nil
		}
		events, err := take(ctx, last)
		if life.Err() != nil {
			return nil, err
		}
		return events, err
	}}
}

// Collector returns the readings to take at a moment.
type Collector func(Moment) []Reading

// Collectors returns every collector for a session, in the order in which they read.
func Collectors(s *session.Session) []Collector {
	listeners := &listeners{session: s, known: map[string]*history.Unread{}, sockets: map[string]observe.Sockets{}}
	known := programs{}
	return []Collector{
		metrics(s, listeners), samples(s, goroutines(s, listeners, known), descriptors(s), threads(known), frozen),
		memory(s, listeners, known), dumps(s, known), leftovers(s), outside(s),
	}
}
