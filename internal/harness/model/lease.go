package model

import (
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Claim is a Lease in which an instance last wrote itself as the holder.
type Claim struct {
	Namespace, Name  string
	Instance, Holder string

	// outlived means that the life which made the claim is over.
	outlived bool
}

type leaseKey struct{ namespace, name string }

// tenure is what one life of a process knows of a Lease that it has held. It outlasts the claim, since a leader may learn
// of its loss and then exit.
type tenure struct {
	duration, renewedAt, longestPause time.Duration
	// isContested means that since the last renewal another holder was seen, or a fault hit a request for the Lease.
	isContested bool
	// hadWatchCut means that since then a fault has cut a watch, and maybe the connection under it.
	hadWatchCut bool
}

// isLost reports whether the process has cause to think that it has lost the Lease. That includes a Lease whose renewals
// have stopped arriving, as on a dead connection.
func (t *tenure) isLost(now time.Duration) bool {
	silence := now - t.renewedAt
	if t.isContested || t.duration == 0 || silence <= 2*t.longestPause {
		return t.isContested
	}
	return t.hadWatchCut && silence > t.duration/5 || t.longestPause > 0 && silence > t.duration/2
}

// applyLease follows who holds a Lease. It leaves out those in a tenant's namespace, which are work like any other.
func (s *State) applyLease(news *history.Lease) {
	r := s.requests[news.Request]
	if r == nil || s.scope(r.Namespace) != "" {
		return
	}
	key, life := leaseKey{r.Namespace, r.Name}, s.process(r.Process)
	if news.Version != 0 && news.Version < s.leaseVersions[key] {
		return
	}
	s.leaseVersions[key] = max(s.leaseVersions[key], news.Version)
	claim, claimed := s.claims[key]
	if claimed && claim.Holder != news.Holder {
		s.endClaim(key, news.Holder != "")
		claimed = false
	}
	switch {
	case news.Holder == "":
	case r.IsRead():
		if claimed && !claim.outlived && claim.Instance != r.Process && life.sent(r) {
			life.standsBy = true
		}
	case !life.sent(r):
		s.claims[key] = Claim{r.Namespace, r.Name, r.Process, news.Holder, true}
	default:
		s.claims[key] = Claim{r.Namespace, r.Name, r.Process, news.Holder, false}
		s.renew(life, key, news.Duration)
		if len(s.Elections(r.Process)) > 0 {
			s.lockingOf(r.Process).usesLease = true
			s.worksAgain(r.Process)
		}
		if !claimed || claim.outlived {
			s.markDisturbed("")
			s.lastRestart = max(s.lastRestart, s.Now)
			s.recover(leading(r.Process))
		}
	}
}

func (s *State) renew(life *ProcessState, key leaseKey, duration time.Duration) {
	renewed := &tenure{duration: duration, renewedAt: s.Now}
	if old := life.tenures[key]; old != nil {
		renewed.longestPause = max(old.longestPause, s.Now-old.renewedAt)
	}
	life.tenures[key] = renewed
}

// endClaim ends the claim on a Lease. The holder's tenure is forgotten if it gave the Lease up of its own accord.
func (s *State) endClaim(key leaseKey, taken bool) {
	tenures := s.process(s.claims[key].Instance).tenures
	delete(s.claims, key)
	if t := tenures[key]; t != nil && (taken || t.isLost(s.Now)) {
		t.isContested = true
	} else {
		delete(tenures, key)
	}
}

// leading is the activity of some replica of the instance's process holding a Lease.
func leading(instance string) activity {
	return activity{process: history.ProcessOf(instance), selection: "lease"}
}

// outliveClaims is called when a life of the instance ends. If that was a leader, its process now has none.
func (s *State) outliveClaims(instance string) {
	for key, claim := range s.claims {
		if claim.Instance == instance && !claim.outlived {
			claim.outlived = true
			s.claims[key], s.retries.pending[leading(instance)] = claim, pendingRetry{at: s.Now}
		}
	}
}

// Claims returns the Leases that still name the instance, in this life or an earlier one.
func (s *State) Claims(instance string) []Claim {
	return slices.DeleteFunc(slices.Collect(maps.Values(s.claims)), func(c Claim) bool { return c.Instance != instance })
}

// Leads reports whether the instance has a Lease that it took in this life.
func (s *State) Leads(instance string) bool {
	return slices.ContainsFunc(s.Claims(instance), func(c Claim) bool { return !c.outlived })
}

// HasStoodBy reports whether, in this life, the instance has found a Lease held by another of the subject's.
func (s *State) HasStoodBy(instance string) bool { return s.process(instance).standsBy }

// IsLeaderless reports whether a process has lost its leader, and has no new one yet, or none that has begun to work.
func (s *State) IsLeaderless() bool { return s.lacksLeaseHolder() || s.AwaitsLock() }

func (s *State) lacksLeaseHolder() bool {
	for a := range s.retries.pending {
		if a == leading(a.process) {
			return true
		}
	}
	return false
}

// SharedIdentity returns a holder's name under which two instances have written one Lease, or "".
func SharedIdentity(h *history.History) (holder string) {
	Replay(h, func(s *State, e history.Event) {
		if e.Lease == nil || s.requests[e.Lease.Request] == nil {
			return
		}
		r := s.requests[e.Lease.Request]
		if claim, claimed := s.claims[leaseKey{r.Namespace, r.Name}]; claimed && !r.IsRead() && claim.Holder == e.Lease.Holder && claim.Instance != r.Process {
			holder = claim.Holder
		}
	})
	return holder
}
