package check

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func idles(span, pause time.Duration, writes ...history.Request) func(*script) {
	return func(s *script) {
		repeatFor(s, span, pause, func(int) {
			for _, w := range writes {
				s.call(w, 200)
			}
		})
		s.outcome(history.Outcome{Of: history.Idled, Met: true, Namespace: "team-a", Waited: span})
	}
}

func named(r history.Request, name string) history.Request {
	r.Name = name
	return r
}

func TestWriteLoop(t *testing.T) {
	const fast = 200 * time.Millisecond
	stamp, member := request("patch", "secrets", "team-a"), then(serves("team-a"), serves("team-b"))
	var many []history.Request
	for i := range 30 {
		many = append(many, named(stamp, fmt.Sprint("s", i)))
	}
	judgeCases(t, []testCase{
		{"held to client-go's rate limit", violates(WriteLoop), then(member, idles(released, fast, stamp))},
		{"spread over several objects", violates(WriteLoop), then(member, idles(released, time.Second, many[:5]...))},
		{"on a cluster-scoped object", violates(WriteLoop), then(member, idles(released, fast, request("update", "namespaces", "")))},
		{"making ever new objects", violates(WriteLoop), then(member, func(s *script) {
			repeatFor(s, released, fast, func(n int) { s.call(named(request("create", "secrets", "team-a"), fmt.Sprint("s", n)), 201) })
			s.outcome(history.Outcome{Of: history.Idled, Met: true, Namespace: "team-a", Waited: released})
		})},
		{"dry runs", nil, then(member, idles(released, fast, history.Request{Process: manager, Verb: "patch", Resource: "secrets", DryRun: true}))},
		{"one a second", nil, then(member, idles(released, time.Second, stamp))},
		{"a heartbeat on many objects", nil, then(member, idles(30*time.Second, 10*time.Second, many...))},
		{"Leases and Events", nil, then(member, idles(released, fast, forLease("update"), request("create", "events", "team-a")))},
		{"in another tenant", nil, then(member, idles(released, fast, request("patch", "secrets", "team-b")))},
		{"under a fault", nil, then(member, func(s *script) { s.arm("f", "delay 1s", "") }, idles(released, fast, stamp))},
		{"a burst that ends", nil, then(member, func(s *script) {
			repeatFor(s, 5*time.Second, fast, func(int) { s.call(stamp, 200) })
			s.wait(5 * time.Second)
			s.outcome(history.Outcome{Of: history.Idled, Met: true, Namespace: "team-a", Waited: released})
		})},
	})
	NewWithT(t).Expect(judged(then(member, idles(released, time.Second, stamp))).Notes).To(ConsistOf(ContainSubstring("4 times in the last 4s")))
}

func keepsOutside(counts ...int) func(*script) {
	return func(s *script) {
		for i, count := range counts {
			s.add(history.Event{Outside: &history.Outside{Cycle: i + 1, Cycles: len(counts), Kinds: []history.OutsideKind{{Process: manager, Resource: "clusterroles", Count: count}}}})
		}
	}
}

func TestObjectLeak(t *testing.T) {
	judgeCases(t, []testCase{
		{"one a cycle", violates(ObjectLeak), keepsOutside(1, 2, 3, 4, 5, 6)},
		{"a clean-up that lags", nil, keepsOutside(1, 2, 3, 4, 5, 1)},
		{"a pool that has filled", nil, keepsOutside(1, 2, 3, 4, 5, 5, 5, 5, 5, 5, 5, 5)},
		{"a rise in each of two repeats", nil, then(keepsOutside(1, 2, 3, 3, 3), keepsOutside(3, 3, 3, 4, 5))},
	})
	NewWithT(t).Expect(UnconfirmedGrowth(judged(then(keepsOutside(1, 2, 3, 4, 5, 6), func(s *script) { s.add(history.Event{Finished: true}) })).History)).To(ConsistOf(HaveField("Check", ObjectLeak)))
}

func rival(holds bool) func(*script) {
	return func(s *script) {
		s.add(history.Event{Rival: &history.Rival{Namespace: "system", Name: "lock", Holds: holds}})
		if holds {
			s.outcome(history.Outcome{Of: history.Deposed, Met: true, Process: manager})
		}
	}
}

func givesWork(s *script) { s.change("team-a", history.Touched) }

func TestTwoLeaders(t *testing.T) {
	leads := then(leaseSays("update", "me"), serves("team-a"))
	sends := func(r history.Request) func(*script) { return func(s *script) { s.call(r, 200) } }
	writes := sends(request("create", "secrets", "team-a"))
	restarts := func(s *script) { s.process(history.Killed, ""); s.process(history.Started, "") }
	replicaLeads := func(s *script) {
		r := forLease("update")
		r.Process = manager + "#2"
		s.add(history.Event{Lease: &history.Lease{Request: s.send(r), Holder: "other"}})
	}
	judgeCases(t, []testCase{
		{"a write beside a rival", violates(TwoLeaders), then(leads, rival(true), writes)},
		{"beside a replica", violates(TwoLeaders), then(leads, replicaLeads, writes)},
		{"reads and Events", nil, then(leads, rival(true), sends(request("list", "secrets", "team-a")), sends(request("create", "events", "system")))},
		{"once it leads again", nil, then(leads, rival(true), rival(false), leaseSays("update", "me"), writes)},
		{"after a restart, when it has not led", nil, then(leads, rival(true), restarts, writes)},
		{"a lock that it had given back", nil, then(leads, leaseSays("update", ""), replicaLeads, writes)},
		{"a heartbeat, which it writes over", nil, then(leads, rival(true), writes, leaseSays("update", "me"))},
	})
	NewWithT(t).Expect(judged(then(leads, rival(true), givesWork, leaseSays("update", "me"))).NotChecked).To(HaveKeyWithValue(TwoLeaders, ContainSubstring("heartbeat")))
}

func TestATerminatingTenantMakesTheOthersBystanders(t *testing.T) {
	deleting := func(s *script) { s.change("team-b", history.Deleting) }
	judgeCases(t, []testCase{
		{"while it lasts", violates(BystanderBlocked), then(serves("team-a"), deleting, leavesUnserved)},
		{"once it has gone", violates(NotServed), then(serves("team-a"), deleting, func(s *script) { s.change("team-b", history.Deleted) }, leavesUnserved)},
	})
}

func TestStateDivergesByContent(t *testing.T) {
	type fields = map[string]string
	census := func(found history.Contents, faultFree ...history.Contents) func(*script) {
		return func(s *script) {
			counts := map[string]int{"secrets": 1}
			for _, baseline := range faultFree {
				s.FaultFreeStates = append(s.FaultFreeStates, history.EndState{"team-a": counts})
				s.FaultFreeContents = append(s.FaultFreeContents, map[string]history.Contents{"team-a": baseline})
			}
			s.add(history.Event{Census: &history.Census{Namespace: "team-a", Counts: counts, Contents: found}})
		}
	}
	has := func(key, digest string) history.Contents {
		return history.Contents{Fields: fields{"secrets .type": "t", "secrets .data." + key: digest}}
	}
	lived := func(creates, deletes int) history.Contents {
		return history.Contents{Lives: map[string]history.Life{"secrets s": {Creates: creates, Deletes: deletes}}}
	}
	usual := has("a", "1")
	judgeCases(t, []testCase{
		{"another value", violates(StateDiverged), census(has("a", "2"), usual, usual)},
		{"one field missing and another there are two findings", violates(StateDiverged, StateDiverged), census(has("b", "1"), usual, usual)},
		{"the same", nil, census(usual, usual, usual)},
		{"a value that varies by itself", nil, census(has("a", "3"), usual, has("a", "2"))},
		{"a name that varies by itself", nil, census(has("c", "1"), usual, has("b", "1"))},
		{"made twice", violates(StateDiverged), census(lived(2, 1), lived(1, 0), lived(1, 0))},
		{"a state skipped", nil, census(lived(1, 0), lived(2, 1), lived(2, 1))},
		{"sometimes made twice without faults", nil, census(lived(2, 1), lived(1, 0), lived(2, 1))},
	})
}

func TestAPanicOnSIGTERMIsNotJudged(t *testing.T) {
	panics := func(s *script) { s.process(history.Panicked, "panic: closed twice") }
	terminates := func(s *script) { s.process(history.Terminated, "") }
	judgeCases(t, []testCase{
		{"as it stops", nil, then(terminates, panics)},
		{"after its restart", violates(Crash), then(terminates, func(s *script) { s.process(history.Started, "") }, panics)},
	})
}

func TestAConflictThatFoundNoObjectHasNotFired(t *testing.T) {
	conflicts := func(injected bool) func(*script) {
		return then(serves("team-a"), func(s *script) {
			s.arm("f", "conflict", "")
			id := s.send(request("update", "secrets", "team-a"))
			s.hit("f", id)
			s.add(history.Event{Response: &history.Response{Request: id, Status: 409, Injected: injected}})
			s.heal("f")
			s.add(history.Event{Finished: true})
		})
	}
	g := NewWithT(t)
	g.Expect(judged(conflicts(true)).Verdict).To(Equal(result.Pass))
	g.Expect(judged(conflicts(false)).Verdict).To(Equal(result.Inconclusive))
}
