package report

import (
	"html"
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/report/story"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

type noWaivers struct{}

func (noWaivers) WaiverFor(string, result.Violation) string { return "" }

// runWithObligations judges a history in which a result is lost with an excuse, comes back, and then outlives its tenant
// although a restart has moved the deadline.
func runWithObligations() *result.Report {
	s := newScript(false)
	look := func(ms int, uid string) {
		sight := &history.Sight{
			Work: 1, Namespace: "team-a", Began: s.now + time.Duration(ms)*time.Millisecond,
			Gone: true, Want: "Secret work-1-echo", WantGone: "Secret work-1-echo gone", Saw: "none",
		}
		if uid != "" {
			sight.Done, sight.Gone, sight.Saw = true, false, "it"
			sight.Object = history.Object{Namespace: "team-a", Name: "work-1-echo", UID: uid}
		}
		s.after(ms, history.Event{Sight: sight})
	}
	s.join("team-a")
	s.step("expect served team-a")
	s.after(1, history.Event{Work: &history.Work{ID: 1, Change: history.WorkGiven, Terms: &history.Terms{
		Namespace: "team-a", Probe: "echo", Name: "work-1", Resource: "secrets", Inputs: 1, GoneAfterLeave: true,
	}}})
	s.after(1, history.Event{Expect: &history.Expect{Namespace: "team-a", That: history.ResultsDone, Fresh: []history.WorkID{1}, Within: s.Limits.Served}})
	look(100, "first")
	s.step("apply")
	s.after(1000, history.Event{Applied: &history.Applied{Namespace: "team-a"}})
	look(100, "")
	look(100, "second")
	s.leave("team-a")
	s.step("restart")
	for _, fact := range []history.ProcessFact{history.Killed, history.Started, history.Ready} {
		s.after(1000, history.Event{Process: &history.ProcessNews{Name: "manager", What: fact}})
	}
	s.step("expect released team-a")
	s.after(1, history.Event{Expect: &history.Expect{Namespace: "team-a", That: history.ResultsGone}})
	look(10100, "second")
	s.Scenario = "apply-and-leave"
	return runOf(check.Judge(&s.History, noWaivers{}))
}

const owedAfterRestart = "the result of echo must vanish in team-a, from 1.4s, due at 14.4s, moved by manager being ready again"

func TestTheSummaryAndThePageShowWhatWasOwedAndWhatWasExcused(t *testing.T) {
	r := runWithObligations()
	var out strings.Builder
	NewConsole(&out, 1).Summary(r)
	t.Log(out.String())
	wantContains(t, out.String(), "\n  Owed: "+owedAfterRestart+"\n", "\n  Excused: a finished result was lost in apply-and-leave")

	dir := save(t, t.TempDir(), r)
	wantContains(t, html.UnescapeString(read(t, dir, reportHTML)),
		"<strong>Owed:</strong> "+owedAfterRestart, "<strong>Excused:</strong> team-a lost a finished result", string(model.AppliedByStep))
	saved, err := Load(dir)
	must(t, err)
	wantContains(t, strings.Join(saved.Scenarios[0].Excused, "\n"), string(model.AppliedByStep))
	wantEqual(t, saved.Scenarios[0].Violations[0].Owed, owedAfterRestart)
}

func TestExplainShowsWorkAndWhatBecameOfEachObligation(t *testing.T) {
	var out strings.Builder
	must(t, Explain(&out, save(t, t.TempDir(), runWithObligations()), "", story.Filter{Namespace: "team-a"}))
	t.Log(out.String())
	rest := out.String()
	for _, line := range []string{
		"work      work-1: the harness applies the inputs of probe echo for team-a\n",
		"met       work-1: the result of echo must appear in team-a, from 0.1s, due at 90.1s. Saw Secret work-1-echo\n",
		"apply     the step changes something in team-a\n",
		"excused   work-1: the result of echo must stay in team-a, from 0.2s. Wanted Secret work-1-echo to stay, saw none. " +
			"This is no violation, because " + string(model.AppliedByStep) + "\n",
		"breached  work-1: " + owedAfterRestart + ". Wanted Secret work-1-echo gone, saw it\n",
		"VIOLATION stale-output-",
		"end       what follows is the teardown",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", line, out.String())
		}
	}
}
