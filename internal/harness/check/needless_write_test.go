package check

import (
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func rests(despite history.Disturbance) func(*script) {
	return func(s *script) { s.add(history.Event{Rest: &history.Rest{Despite: despite}}) }
}

func TestNeedlessWrite(t *testing.T) {
	const template, note = ".spec.template.metadata.annotations.at", ".metadata.annotations.at"
	rewrite := func(fields ...string) history.Rewrite {
		return history.Rewrite{Process: manager, Resource: "secrets", Namespace: "team-a", Name: "echo", Fields: fields}
	}
	writes := func(w history.Rewrite, alone ...history.Rewrite) func(*script) {
		return then(serves("team-a"), rests(history.Restart), func(s *script) {
			s.RewritesAtRest = alone
			s.add(history.Event{Rewrite: &w})
		})
	}
	notingVersion := func(fields ...string) history.Rewrite {
		w := rewrite(fields...)
		w.NotesVersion = true
		return w
	}
	needless := violates(NeedlessWrite)
	judgeCases(t, []testCase{
		{"a field changes", needless, writes(rewrite(note))},
		{"an object is deleted", needless, writes(rewrite())},
		{"a heartbeat", nil, writes(rewrite(note), rewrite(note), rewrite(note))},
		{"a heartbeat and more", needless, writes(rewrite(".data.key", note), rewrite(note))},
		{"late work on a template", nil, writes(rewrite(template), rewrite(template))},
		{"a template that every resync rolls", needless, writes(rewrite(template), rewrite(template), rewrite(template))},
		{"a delete that every resync repeats", needless, writes(rewrite(), rewrite(), rewrite())},
		{"it notes the version of its input", nil, writes(notingVersion(note))},
		{"it rolls for the version of its input", needless, writes(notingVersion(template))},
		{"the rest is over", nil, then(serves("team-a"), rests(history.Restart), rests(""), func(s *script) { s.add(history.Event{Rewrite: new(rewrite(note))}) })},
		{"result-lost reports the delete", violates(ResultLost), then(looksAgain((*work).seeGone), writes(rewrite()))},
	})
}

func TestOneRollAtRestCallsForALongerRest(t *testing.T) {
	roll := history.Rewrite{Resource: "deployments.apps", Name: "app", Fields: []string{".spec.template.spec.containers"}}
	note := history.Rewrite{Resource: "secrets", Name: "app", Fields: []string{".metadata.annotations.at"}}
	if !HasSingleDisruption([]history.Rewrite{roll, note}) || HasSingleDisruption([]history.Rewrite{roll, roll, note}) {
		t.Error("only a roll that came exactly once is in doubt")
	}
}
