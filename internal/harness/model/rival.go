package model

import (
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func (s *State) applyRival(news *history.Rival) {
	key := leaseKey{news.Namespace, news.Name}
	claim, claimed := s.claims[key]
	switch {
	case news.Holds && claim.Instance != history.RivalName:
		if claimed {
			s.retries.pending[leading(claim.Instance)] = pendingRetry{at: s.Now}
			s.endClaim(key, true)
		}
		s.claims[key] = Claim{Namespace: news.Namespace, Name: news.Name, Instance: history.RivalName, Holder: history.RivalName}
	case !news.Holds && claim.Instance == history.RivalName:
		delete(s.claims, key)
	}
}

// Elections returns the Leases by which the instance leads in this life. One that is named after its holder is that
// holder's heartbeat, and elects nobody.
func (s *State) Elections(instance string) []Claim {
	return slices.DeleteFunc(s.Claims(instance), func(c Claim) bool { return c.outlived || strings.Contains(c.Name, c.Holder) })
}

// Term returns how long a claim lasts unless it is renewed, and when it runs out.
func (s *State) Term(c Claim) (length, end time.Duration) {
	if t := s.process(c.Instance).tenures[leaseKey{c.Namespace, c.Name}]; t != nil {
		return t.duration, t.renewedAt + t.duration
	}
	return 0, 0
}

// ClaimOn returns the present claim on the same Lease, which is zero if there is none.
func (s *State) ClaimOn(c Claim) Claim { return s.claims[leaseKey{c.Namespace, c.Name}] }

// Usurper returns the claim of whoever has taken a Lease from the instance in this life, unless the instance still leads by
// another. It passes over the Leases that are known to elect nobody.
func (s *State) Usurper(instance string, isHeartbeat func(Claim) bool) (_ Claim, found bool) {
	life := s.process(instance)
	if life.over || len(slices.DeleteFunc(s.Elections(instance), isHeartbeat)) > 0 {
		return Claim{}, false
	}
	for key := range life.tenures {
		if claim, claimed := s.claims[key]; claimed && claim.Instance != instance && !isHeartbeat(claim) {
			return claim, true
		}
	}
	return Claim{}, false
}
