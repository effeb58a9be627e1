package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func TestEachObligationHasItsCheck(t *testing.T) {
	done, gone := (*work).seeDone, (*work).seeGone
	judgeCases(t, []testCase{
		{"a result appears", nil, serves("team-a")},
		{"it does not", violates(NotServed), leavesUnserved},
		{"it stays", nil, looksAgain(done)},
		{"it is lost", violates(ResultLost), looksAgain(gone)},
		{"it goes after a leave", nil, afterLeave("echo", then(), gone)},
		{"it stays after a leave", violates(StaleOutput), afterLeave("echo", then(), done)},
		{"it goes with its input", nil, afterDelete(gone)},
		{"it outlives its input", violates(StaleOutput), afterDelete(done)},
		{"an outsider is ignored", nil, offers("team-a", "echo", gone)},
		{"an outsider is served", violates(StaleOutput), offers("team-a", "echo", done)},
		{"work races a leave", nil, then(serves("team-a"), leaves, offers("team-a", "echo", done))},
	})
}

func TestAViolationSaysWhatWasOwedAndWhatMovedTheDeadline(t *testing.T) {
	restarts := func(s *script) {
		s.process(history.Killed, "")
		s.wait(3 * time.Second)
		s.process(history.Started, "")
		s.process(history.Ready, "")
	}
	retriesDelete := func(s *script) {
		s.outage(request("delete", "secrets", "team-a"), 1)
		s.wait(5 * time.Second)
		s.call(request("delete", "secrets", "team-a"), 200)
	}
	watchesOn := func(s *script) {
		leavesUnseen(s)
		s.watch("namespaces", "")
		s.wait(released + moment)
	}
	for owed, write := range map[string]func(*script){
		"the result of echo must appear in team-a, from 1.0s, due at 91.0s":                                                      leavesUnserved,
		"the result of echo must stay in team-a, from 2.0s":                                                                      looksAgain((*work).seeGone),
		"the result of echo must vanish in team-a, from 2.0s, due at 12.0s":                                                      stale("echo", then()),
		"the result of echo must vanish in team-a, from 2.0s, due at 15.0s, moved by manager being ready again":                  stale("echo", restarts),
		"the result of echo must vanish in team-a, from 2.0s, due at 17.0s, moved by the retry of a write to secrets by manager": stale("echo", retriesDelete),
		"team-a left at 1.0s, so its watches must end, due at 16.0s, moved by the retry of a read of namespaces by manager":      watchesOn,
		"team-a left at 1.0s, so its series must go, due at 11.0s":                                                               exports(released+moment, "team-a", 1),
	} {
		NewWithT(t).Expect(onlyViolation(t, write).Owed).To(Equal(owed))
	}
}

func TestAnExcusedLossIsShownAndFailsNothing(t *testing.T) {
	losesAfterApplyIn := func(namespace string) result.Scenario {
		return judged(then(func(s *script) { s.join("team-b") }, looksAgain(func(w *work) {
			w.s.add(history.Event{Applied: &history.Applied{Namespace: namespace}})
			w.seeGone()
		}), func(s *script) { s.add(history.Event{Finished: true}) }))
	}
	g := NewWithT(t)
	excused := losesAfterApplyIn("team-a")
	g.Expect(excused.Verdict).To(Equal(result.Pass))
	g.Expect(excused.Excused).To(ConsistOf(And(
		HavePrefix("team-a lost a finished result (probe echo: wanted it to stay, saw nothing)"), HaveSuffix(string(model.AppliedByStep)))))
	g.Expect(excused.NotChecked).To(HaveKey(ResultLost), "an excused loss is no evidence")

	g.Expect(losesAfterApplyIn("team-b")).To(And(HaveField("Excused", BeEmpty()), HaveField("Violations", ConsistOf(HaveField("Check", ResultLost)))))
}
