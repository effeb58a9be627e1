package check

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestEachWaitHasItsCheck(t *testing.T) {
	for awaited, check := range map[history.Awaited]string{
		history.WorkDone: NotServed, history.ReadyAgain: NotServed,
		history.WorkIgnored: StaleOutput, history.GoneAfterLeave: StaleOutput, history.GoneAfterDelete: StaleOutput,
		history.ResultKept: ResultLost, history.Deposed: NotServed, history.Deletion: DeletionStuck, history.ScenarioCondition: Expectation,
	} {
		judgeTales(t, []tale{
			{string(awaited) + " unmet", trips(check), unmet(awaited)},
			{string(awaited) + " met", nil, func(s *story) { s.outcome(history.Outcome{Of: awaited, Namespace: "team-a", Met: true}) }},
		})
	}
}

func TestBystanderBlocked(t *testing.T) {
	unserved := func(faults func(*story)) func(*story) {
		return func(s *story) {
			s.join("team-a")
			s.join("team-b")
			s.arm("held", "hang", "team-b")
			faults(s)
			s.outcome(history.Outcome{Of: history.WorkDone, Namespace: "team-a"})
		}
	}
	hold := func(s *story) { s.hit("held", s.send(request("watch", "pods", "team-b"))) }
	judgeTales(t, []tale{
		{"while another's fault lasts", trips(BystanderBlocked), unserved(hold)},
		{"which never fired", trips(NotServed), unserved(func(*story) {})},
		{"which is healed", trips(NotServed), unserved(func(s *story) { hold(s); s.heal("held") })},
		{"beside a fault on everyone", trips(NotServed), unserved(func(s *story) { hold(s); s.arm("all", "status 500", "") })},
	})
}

func TestOutcomesSayWhatWasSeen(t *testing.T) {
	s := newStory()
	s.hangUp(departs(s))
	s.join("team-a")
	for _, probe := range []string{"echo", "route"} {
		s.outcome(history.Outcome{Of: history.WorkDone, Namespace: "team-a", Probe: probe, Want: "it", Saw: "nothing", Waited: served})
	}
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

func exports(after time.Duration, namespace string, series int) func(*story) {
	return func(s *story) {
		s.join("team-b")
		s.hangUp(departs(s))
		s.wait(after)
		naming := map[string][]string{}
		for i := range series {
			naming[namespace] = append(naming[namespace], fmt.Sprintf("m{queue=\"%d\",namespace=%q}", i, namespace))
		}
		s.add(history.Event{Metrics: &history.Metrics{Process: manager, Series: naming}})
	}
}

func TestMetricLeak(t *testing.T) {
	judgeTales(t, []tale{
		{"a former tenant's series", trips(MetricLeak), exports(released+1, "team-a", 1)},
		{"before the deadline", nil, exports(released, "team-a", 1)},
		{"a member's", nil, exports(time.Hour, "team-b", 1)},
		{"none", nil, exports(time.Hour, "team-a", 0)},
	})
}

func TestEvidenceIsBounded(t *testing.T) {
	s := newStory()
	exports(time.Hour, "team-a", maxEvidence+100)(s)
	NewWithT(t).Expect(s.judge()).To(ConsistOf(HaveField("Evidence", And(HaveLen(maxEvidence+1), ContainElement("and 100 more lines")))))
}

func TestProcessFailures(t *testing.T) {
	news := func(facts ...history.ProcessFact) func(*story) {
		return func(s *story) {
			for _, fact := range facts {
				s.process(fact, "")
			}
		}
	}
	stopping := func(fact history.ProcessFact) func(*story) {
		return func(s *story) { s.stopJudging(); news(history.Stopping, fact)(s) }
	}
	judgeTales(t, []tale{
		{"an exit", trips(Crash), news(history.Exited)},
		{"a recovered panic", trips(Crash), news(history.Panicked)},
		{"a panic and its exit are one crash", trips(Crash), panicIn("main.f", "panic", "panic: boom")},
		{"a race", trips(DataRace), news(history.Raced)},
		{"a restart by the harness", nil, news(history.Ready, history.Killed, history.Started, history.Ready)},
		{"a panic while stopping", nil, stopping(history.Panicked)},
		{"a race while stopping", trips(DataRace), stopping(history.Raced)},
		{"two panics, of which a waiver may excuse one", trips(Crash, Crash), func(s *story) {
			for _, function := range []string{"main.known", "main.new"} {
				s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Panicked, Detail: "Observed a panic", Frame: function}})
			}
		}},
		{"a kill for a failed probe", trips(Crash), func(s *story) {
			s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Exited, FailedProbe: "liveness"}})
		}},
	})
}

func TestStateDiverged(t *testing.T) {
	type counts = map[string]int
	census := func(found counts, faultFree ...counts) func(*story) {
		return func(s *story) {
			for _, twin := range faultFree {
				s.FaultFreeStates = append(s.FaultFreeStates, history.EndState{"team-a": twin})
			}
			s.add(history.Event{Census: &history.Census{Namespace: "team-a", Counts: found}})
		}
	}
	two := counts{"secrets": 2}
	judgeTales(t, []tale{
		{"a duplicate", trips(StateDiverged), census(counts{"secrets": 3}, two, two)},
		{"a kind missing", trips(StateDiverged), census(nil, two, two)},
		{"a kind too many", trips(StateDiverged), census(counts{"secrets": 2, "pods": 1}, two, two)},
		{"the same", nil, census(two, two)},
		{"a difference that no second run confirms", nil, census(counts{"secrets": 3}, two)},
		{"a count on which fault-free runs differ", nil, census(counts{"secrets": 2, "pods": 7}, two, counts{"secrets": 2, "pods": 1})},
	})
}
