package check

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// The runner no longer records outcomes about work, but the histories of earlier releases have them.
func TestEachOutcomeHasItsCheck(t *testing.T) {
	for awaited, check := range map[history.Awaited]string{
		history.WorkDone: NotServed, history.ReadyAgain: NotServed,
		history.WorkIgnored: StaleOutput, history.GoneAfterLeave: StaleOutput, history.GoneAfterDelete: StaleOutput,
		history.ResultKept: ResultLost, history.Deposed: NotServed, history.Deletion: DeletionStuck, history.ScenarioCondition: Expectation,
	} {
		judgeCases(t, []testCase{
			{string(awaited) + " unmet", violates(check), func(s *script) { s.outcome(history.Outcome{Of: awaited, Namespace: "team-a"}) }},
			{string(awaited) + " met", nil, func(s *script) { s.outcome(history.Outcome{Of: awaited, Namespace: "team-a", Met: true}) }},
		})
	}
}

func TestBystanderBlocked(t *testing.T) {
	unserved := func(faults func(*script)) func(*script) {
		return func(s *script) {
			s.join("team-a")
			s.join("team-b")
			s.arm("held", "hang", "team-b")
			faults(s)
			leavesUnserved(s)
		}
	}
	hold := func(s *script) { s.hit("held", s.send(request("watch", "pods", "team-b"))) }
	judgeCases(t, []testCase{
		{"while another's fault lasts", violates(BystanderBlocked), unserved(hold)},
		{"which never fired", violates(NotServed), unserved(func(*script) {})},
		{"which is healed", violates(NotServed), unserved(func(s *script) { hold(s); s.heal("held") })},
		{"beside a fault on everyone", violates(NotServed), unserved(func(s *script) { hold(s); s.arm("all", "status 500", "") })},
	})
}

func TestViolationsSayWhatWasSeen(t *testing.T) {
	s := newScript()
	s.closeWatch(leavesWithWatch(s))
	s.join("team-a")
	s.neverServe("team-a", "echo", "route")
	s.wait(time.Second)
	s.step("delete")
	s.outcome(history.Outcome{Of: history.Deletion, Namespace: "team-a", Saw: "held by finalizer example.com/keep"})
	NewWithT(t).Expect(s.judge()).To(HaveExactElements(
		And(HaveField("Message", ContainSubstring("of joining again")), HaveField("Step", 3),
			HaveField("Evidence", ConsistOf("probe echo: wanted it, saw nothing"))),
		HaveField("Evidence", ConsistOf("probe route: wanted it, saw nothing")),
		HaveField("Message", ContainSubstring("example.com/keep")),
	))
}

func exports(after time.Duration, namespace string, series int) func(*script) {
	return func(s *script) {
		s.join("team-b")
		s.closeWatch(leavesWithWatch(s))
		s.wait(after)
		naming := map[string][]string{}
		for i := range series {
			naming[namespace] = append(naming[namespace], fmt.Sprintf("m{queue=\"%d\",namespace=%q}", i, namespace))
		}
		s.add(history.Event{Metrics: &history.Metrics{Process: manager, Series: naming}})
	}
}

func TestMetricLeak(t *testing.T) {
	judgeCases(t, []testCase{
		{"a former tenant's series", violates(MetricLeak), exports(released+1, "team-a", 1)},
		{"before the deadline", nil, exports(released, "team-a", 1)},
		{"a member's", nil, exports(time.Hour, "team-b", 1)},
		{"none", nil, exports(time.Hour, "team-a", 0)},
	})
}

func TestEvidenceIsBounded(t *testing.T) {
	s := newScript()
	exports(time.Hour, "team-a", maxEvidence+100)(s)
	NewWithT(t).Expect(s.judge()).To(ConsistOf(HaveField("Evidence", And(HaveLen(maxEvidence+1), ContainElement("and 100 more lines")))))
}

func TestProcessFailures(t *testing.T) {
	news := func(facts ...history.ProcessFact) func(*script) {
		return func(s *script) {
			for _, fact := range facts {
				s.process(fact, "")
			}
		}
	}
	stopping := func(fact history.ProcessFact) func(*script) {
		return func(s *script) { s.stopJudging(); news(history.Stopping, fact)(s) }
	}
	judgeCases(t, []testCase{
		{"an exit", violates(Crash), news(history.Exited)},
		{"a recovered panic", violates(Crash), news(history.Panicked)},
		{"a panic and its exit are one crash", violates(Crash), panicIn("main.f", "panic", "panic: boom")},
		{"a race", violates(DataRace), news(history.Raced)},
		{"a restart by the harness", nil, news(history.Ready, history.Killed, history.Started, history.Ready)},
		{"a panic while stopping", nil, stopping(history.Panicked)},
		{"a race while stopping", violates(DataRace), stopping(history.Raced)},
		{"two panics, of which a waiver may excuse one", violates(Crash, Crash), func(s *script) {
			for _, function := range []string{"main.known", "main.new"} {
				s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Panicked, Detail: "Observed a panic", Frame: function}})
			}
		}},
		{"a kill for a failed probe", violates(Crash), func(s *script) {
			s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Exited, FailedProbe: "liveness"}})
		}},
	})
}

func TestStateDiverged(t *testing.T) {
	type counts = map[string]int
	census := func(found counts, faultFree ...counts) func(*script) {
		return func(s *script) {
			for _, baseline := range faultFree {
				s.FaultFreeStates = append(s.FaultFreeStates, history.EndState{"team-a": baseline})
			}
			s.add(history.Event{Census: &history.Census{Namespace: "team-a", Counts: found}})
		}
	}
	two := counts{"secrets": 2}
	judgeCases(t, []testCase{
		{"a duplicate", violates(StateDiverged), census(counts{"secrets": 3}, two, two)},
		{"a kind missing", violates(StateDiverged), census(nil, two, two)},
		{"a kind too many", violates(StateDiverged), census(counts{"secrets": 2, "pods": 1}, two, two)},
		{"the same", nil, census(two, two)},
		{"a difference that no second run confirms", nil, census(counts{"secrets": 3}, two)},
		{"a count on which fault-free runs differ", nil, census(counts{"secrets": 2, "pods": 7}, two, counts{"secrets": 2, "pods": 1})},
	})
}
