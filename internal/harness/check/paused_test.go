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
