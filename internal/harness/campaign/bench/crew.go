package bench

import (
	"sync"
	"time"
)

// member is one of the stages that share the machine. Only the one whose turn it is changes or times anything, and it
// gives its turn up while it only waits.
type member struct {
	turn    *sync.Mutex
	hasTurn bool
	// meetings are those that it has still to come to.
	meetings []*sync.WaitGroup
}

// A crew meets before its residents join, and again before it samples.
const meetings = 2

func newCrew(size int) (members []*member) {
	turn, shared := &sync.Mutex{}, make([]*sync.WaitGroup, meetings)
	for i := range shared {
		shared[i] = &sync.WaitGroup{}
		shared[i].Add(size)
	}
	for range size {
		members = append(members, &member{turn: turn, meetings: shared})
	}
	return members
}

// meet waits for the others, and then for its turn.
func (m *member) meet() {
	m.yield()
	meeting := m.meetings[0]
	m.meetings = m.meetings[1:]
	meeting.Done()
	meeting.Wait()
	m.turn.Lock()
	m.hasTurn = true
}

// idle lets the others have their turns once the wait has lasted that long.
func (m *member) idle(after time.Duration, wait func() error) error {
	if !m.hasTurn {
		return wait()
	}
	yielding := time.AfterFunc(after, m.turn.Unlock)
	err := wait()
	if !yielding.Stop() {
		m.turn.Lock()
	}
	return err
}

// leave lets the others go on without it.
func (m *member) leave() {
	m.yield()
	for _, meeting := range m.meetings {
		meeting.Done()
	}
	m.meetings = nil
}

func (m *member) yield() {
	if m.hasTurn {
		m.hasTurn = false
		m.turn.Unlock()
	}
}
