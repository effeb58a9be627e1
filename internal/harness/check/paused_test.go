package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func TestTheHarnessBeingStoppedIsNotTheSubjectsFailure(t *testing.T) {
	pauses := func(s *script) {
		pause := &history.Pause{Since: s.now, Length: 12 * time.Second}
		s.wait(pause.Length)
		s.add(history.Event{Pause: pause})
	}
	watching := then(serves("team-a"), func(s *script) { s.watch("pods", "team-a") })
	news := func(what history.ProcessFact) func(*script) { return func(s *script) { s.process(what, "x") } }
	judgeCases(t, []testCase{
		{"a watch that is overdue without one", violates(WatchLeak), then(watching, leaves, waits(12*time.Second))},
		{"during a leave", nil, then(watching, leaves, pauses)},
		{"while work is waited for", nil, then(watching, pauses, leavesUnserved)},
		{"an exit", nil, then(watching, pauses, news(history.Exited))},
		{"a panic", violates(Crash), then(watching, pauses, news(history.Panicked))},
		{"a race", violates(DataRace), then(watching, pauses, news(history.Raced))},
		{"what was found before", violates(NotServed), then(watching, leavesUnserved, waits(time.Second), pauses)},
	})
	g := NewWithT(t)
	g.Expect(judged(then(watching, leaves, pauses))).To(And(
		HaveField("Verdict", result.Inconclusive), HaveField("Reason", ContainSubstring("stopped for 12s, which may be all that broke watch-leak"))))

	s := newScript()
	then(watching, pauses)(s)
	s.stopJudging()
	g.Expect(model.Replay(&s.History, func(*model.State, history.Event) {}).WatchHealth("team-a").Covers(s.End-time.Second)).To(BeFalse(), "silence in a pause shows nothing")
}

func TestADeadlineThatAStarvedSubjectMissesIsInconclusive(t *testing.T) {
	starves := func(seconds int) func(*script) {
		return func(s *script) {
			for range seconds {
				s.wait(time.Second)
				s.add(history.Event{Starved: time.Second})
			}
		}
	}
	left := then(serves("team-a"), func(s *script) { s.watch("pods", "team-a") }, leaves, func(s *script) {
		s.add(history.Event{Step: &history.Step{Number: 9, Text: "expect released"}})
	})
	judgeCases(t, []testCase{
		{"starved throughout", nil, then(left, starves(12))},
		{"starved only briefly", violates(WatchLeak), then(left, waits(9*time.Second), starves(3))},
		{"with time to catch up", violates(WatchLeak), then(left, starves(7), waits(5*time.Second))},
		{"a panic", violates(Crash), then(serves("team-a"), starves(12), func(s *script) { s.process(history.Panicked, "x") })},
	})
	NewWithT(t).Expect(judged(then(left, starves(12)))).To(And(
		HaveField("Verdict", result.Inconclusive), HaveField("Reason", ContainSubstring("starved the subject of processor time, which may be all that broke watch-leak"))))
}
