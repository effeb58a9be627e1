package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestAnElectionIsToldFromAHeartbeat(t *testing.T) {
	leads, seesRival := then(leaseSays("update", "me"), serves("team-a")), leaseSays("get", history.RivalName)
	writes := func(s *script) { s.call(request("create", "secrets", "team-a"), 201) }
	conflicts := func(s *script) { s.call(forLease("update"), 409) }
	other := forLease("update")
	other.Name = "alive"
	beats := func(s *script) {
		s.add(history.Event{Lease: &history.Lease{Request: s.send(other), Holder: "me", Duration: 15 * time.Second}})
	}
	rivalTakesOther := func(s *script) {
		s.add(history.Event{Rival: &history.Rival{Namespace: other.Namespace, Name: other.Name, Holds: true}})
		s.outcome(history.Outcome{Of: history.Deposed, Met: true, Process: manager})
	}
	judgeCases(t, []testCase{
		{"it takes the Lease back once that has run out", violates(TwoLeaders),
			then(leads, rival(true), seesRival, writes, waits(15*time.Second), seesRival, leaseSays("update", "me"))},
		{"a renewal that was on its way conflicts", violates(TwoLeaders), then(leads, rival(true), conflicts, seesRival, writes)},
		{"an election beside a heartbeat", violates(TwoLeaders), then(leads, beats, rival(true), rivalTakesOther, beats, seesRival, writes)},
		{"a heartbeat that reads first", nil, then(leads, rival(true), writes, seesRival, leaseSays("update", "me"))},
		{"a heartbeat that has backed off", nil, then(leads, rival(true), writes, waits(20*time.Second), seesRival, leaseSays("update", "me"))},
		{"a heartbeat that loses to the rival's renewals", nil, then(leads, rival(true), writes, seesRival, waits(5*time.Second), conflicts)},
	})
	res := judged(then(leads, beats, rival(true), rivalTakesOther, beats, givesWork))
	NewWithT(t).Expect(res.NotChecked).NotTo(HaveKey(TwoLeaders), "the election is judged, whatever other Lease there is")
}
