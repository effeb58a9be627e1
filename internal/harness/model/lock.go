package model

import (
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Some controllers elect a leader through another object than a Lease, such as a ConfigMap or kopf's peering. The
// harness cannot free such a lock, so a successor rightly waits until its dead predecessor's hold has run out.
// A lock is known only by its use: a process writes it outside the tenants before it does any work, and its successor
// turns to the same object before it works again. An object that is taken for one by mistake only delays a failure.

// locking is what the lives of one process have shown of that.
type locking struct {
	locks map[target]bool
	// usesLease means that its elections are followed through the Lease instead.
	usesLease bool
	// succeeding is set from the end of a life until the process works again.
	succeeding bool
	// askedAt is when a successor last read a lock, and isRetaken means that it has written one.
	askedAt   time.Duration
	isRetaken bool
}

// longestLockPoll is the longest pause between a successor's tries. client-go's is at most 4.4 s by default.
const longestLockPoll = 5 * time.Second

func (s *State) lockingOf(instance string) *locking {
	process := history.ProcessOf(instance)
	if s.locking[process] == nil {
		s.locking[process] = &locking{locks: map[target]bool{}}
	}
	return s.locking[process]
}

// holdingLock is the activity of some replica of the instance's process having such a lock.
func holdingLock(instance string) activity {
	return activity{process: history.ProcessOf(instance), selection: "lock"}
}

func (s *State) followLocks(r *history.Request) {
	life, l := s.process(r.Process), s.lockingOf(r.Process)
	switch {
	case !life.sent(r), l.usesLease, life.hasWorked && !l.succeeding:
	case r.IsWork() && (r.IsDelete() || s.namesTenant(r)):
		life.hasWorked = true
		s.worksAgain(r.Process)
	case l.succeeding:
		if l.locks[targetOf(r)] {
			l.noteAsking(r, s.Now)
		}
		if _, waits := s.retries.pending[holdingLock(r.Process)]; !waits && l.locks[targetOf(r)] {
			s.retries.pending[holdingLock(r.Process)] = pendingRetry{at: s.Now}
		}
	case r.IsWork() && r.Name != "" && !life.hasServed:
		l.locks[targetOf(r)] = true
	}
}

func (l *locking) noteAsking(r *history.Request, now time.Duration) {
	if l.isRetaken = l.isRetaken || !r.IsRead(); !l.isRetaken {
		l.askedAt = now
	}
}

// AwaitsTurn reports whether some process is still trying to become the leader. Unlike IsLeaderless, it is false as soon
// as a lock is taken, although no work may follow.
func (s *State) AwaitsTurn() bool {
	for _, l := range s.locking {
		if l.succeeding && !l.isRetaken && l.askedAt != 0 && s.Now < l.askedAt+longestLockPoll {
			return true
		}
	}
	return s.lacksLeaseHolder()
}

// AwaitsLock reports whether some successor may still be waiting for such a lock.
func (s *State) AwaitsLock() bool {
	for process := range s.locking {
		if _, waits := s.retries.pending[holdingLock(process)]; waits {
			return true
		}
	}
	return false
}

// worksAgain starts the deadlines that waited for a successor.
func (s *State) worksAgain(instance string) {
	s.lockingOf(instance).succeeding = false
	s.recover(holdingLock(instance))
}

// namesTenant is also true of an object elsewhere that has a tenant's name in its own.
func (s *State) namesTenant(r *history.Request) bool {
	if s.scope(r.Namespace) != "" {
		return true
	}
	for namespace := range s.tenants {
		if strings.Contains("-"+r.Name+"-", "-"+namespace+"-") {
			return true
		}
	}
	return false
}
