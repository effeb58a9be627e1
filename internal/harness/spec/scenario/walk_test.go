package scenario_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func TestWalkAndString(t *testing.T) {
	var got []string
	scenario.Walk(append(frozen().Steps, step{Join: names("a", "b", "c", "d", "e")}), func(s step) { got = append(got, s.String()) })
	want := []string{
		"create a", "join a, b", "work a", "expect served a, b", "apply ConfigMap/c", "expect object Deployment", "remove ConfigMap/c",
		"expect absent Secret/c", "expect http http://127.0.0.1:$(PORT_HTTP)/a", "fault busy: status 429", "expect fired busy",
		"fault slow: delay 2s", "fault stuck: hang", "heal stuck", "fault lost: loseResponse", "fault killed: kill", "fault expired: watch expire",
		"gap of 1 step", "leave b", "restart all", "repeat 3 times", "join t-$(CYCLE)",
		"parallel, 2 branches", "delete a", "expect released a", "delete b, t-3 (hold 5s)", "join a, b, c and 2 more",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWithCycle(t *testing.T) {
	const body = `
    - create: a@
    - join: a@
    - work: a@
    - expect: {served: a@}
    - fault: {name: f@, match: {namespace: a@}, hang: true}
    - expect: {fired: f@}
    - heal: f@
    - apply: &o {apiVersion: v1, kind: K, metadata: {name: o@}, k@: [$$(CYCLE), $(TMPDIR)/@]}
    - remove: *o
    - expect: {object: *o}
    - expect: {absent: *o}
    - expect: {http: {url: "http://h:$(PORT_A)/@", body: b@}}
    - gap: {match: {namespace: a@}, steps: [{leave: a@}]}
    - parallel: [[{delete: a@}, {expect: {released: a@}}]]
    - repeat: {times: 2, steps: [{join: inner-$(CYCLE)}]}`
	stepsWith := func(cycle string) []step {
		s, err := parse(withSteps("repeat:\n    times: 7\n    steps:" + strings.ReplaceAll(body, "@", cycle)))
		if err != nil {
			t.Fatal(err)
		}
		return s.Steps[0].Repeat.Steps
	}
	original, want := stepsWith("$(CYCLE)"), stepsWith("7")
	for i, s := range original {
		if got := s.WithCycle(7); !reflect.DeepEqual(got, want[i]) {
			t.Errorf("%s became %s", s, scenario.Print(&scenario.Scenario{Steps: []step{got}}))
		}
	}
	if !reflect.DeepEqual(original, stepsWith("$(CYCLE)")) {
		t.Error("the original steps were changed")
	}
}
