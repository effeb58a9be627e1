package scenario_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

func TestPrintIsTidy(t *testing.T) {
	const text = `version: 1
name: tidy
description: Short steps take one line, and odd names get quotes.
steps:
  - join: [team-a, "007"]
  - fault: {name: outage, match: {namespace: team-a, verbs: [list, watch]}, status: 500, for: 2m}
  - repeat:
      times: 8
      steps:
        - leave: team-a
        - expect: {released: team-a}
  - parallel:
      - - delete: team-a
      - - work: "007"
        - delete: {namespace: "007", hold: 1.5s}
`
	s, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if got := string(scenario.Print(s)); got != text {
		t.Errorf("got\n%s", got)
	}
}

func TestPrintedScenariosReadBackUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := generator{t: t}
		s := &scenario.Scenario{
			Name:        rapid.StringMatching(`[a-zA-Z0-9_-][a-zA-Z0-9._-]{0,8}`).Draw(t, "name"),
			Description: g.text(), Subject: g.text(), HTTP1: g.flip(), Slow: g.flip(),
			Steps: g.steps(2),
		}
		if err := s.Validate(); err != nil {
			t.Fatal(err)
		}
		if got, err := parse(string(scenario.Print(s))); err != nil || !reflect.DeepEqual(got, s) {
			t.Fatalf("changed by printing (%v):\n%s", err, scenario.Print(s))
		}
	})
}

// generator draws valid steps. Each use of a namespace or a fault has a name of its own.
type generator struct {
	t      *rapid.T
	serial int
}

func (g *generator) flip() bool { return rapid.Bool().Draw(g.t, "flip") }

func (g *generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.t, "number") }

func (g *generator) duration() time.Duration {
	return time.Duration(rapid.Int64Min(1).Draw(g.t, "duration"))
}

func (g *generator) text() string {
	tricky := []string{"no", "Null", "~", "007", "1e3", "2024-01-02", "a: b", "a #b", "<<", "- a", " a", "a ", "a\n", "*a", "$(X)", "a,b", "---"}
	return rapid.OneOf(rapid.String(), rapid.SampledFrom(tricky)).Draw(g.t, "text")
}

func (g *generator) name() string {
	g.serial++
	return fmt.Sprintf(rapid.SampledFrom([]string{"t-%d", "0%d", "%de3", "0x%d"}).Draw(g.t, "format"), g.serial)
}

func (g *generator) value(depth int) any {
	switch g.upTo(4 + 2*min(depth, 1)) {
	case 0:
		return nil
	case 1:
		return g.flip()
	case 2:
		return rapid.Int64().Draw(g.t, "int")
	case 3:
		return rapid.Float64Range(-1e300, 1e300).Draw(g.t, "float")
	case 4:
		return g.text()
	case 5:
		return []any{g.value(depth - 1), g.value(depth - 1)}[:g.upTo(2)]
	}
	return object{g.text(): g.value(depth - 1), "empty": object{}}
}

func (g *generator) object() object {
	return vars.Escape(object{"apiVersion": "v1", "kind": "K", "metadata": object{"name": g.name()}, "spec": g.value(3)})
}

func (g *generator) fault() *scenario.Fault {
	f := []scenario.Fault{
		{Status: 400 + g.upTo(199), RetryAfter: g.duration()}, {Delay: g.duration()}, {Hang: true}, {LoseResponse: true}, {Kill: true}, {Watch: scenario.WatchStall},
	}[g.upTo(5)]
	f.Name, f.After, f.Match = g.name(), g.upTo(2), g.match()
	if f.Times = g.upTo(2); f.Times == 0 {
		f.For = g.duration()
	}
	return &f
}

func (g *generator) match() scenario.Match {
	return []scenario.Match{
		{}, {Namespace: g.name(), Verbs: names("get")}, {Process: g.name(), ClusterWide: true, Resource: "pods/log", Verbs: names("list", "watch")},
	}[g.upTo(2)]
}

func (g *generator) steps(depth int) []step {
	var steps []step
	for range 1 + g.upTo(2) {
		steps = append(steps, g.episode(depth)...)
	}
	return steps
}

func (g *generator) episode(depth int) []step {
	switch g.upTo(3 + 3*min(depth, 1)) {
	case 0:
		ns := names(g.name(), g.name())[:1+g.upTo(1)]
		return []step{
			{Create: ns}, {Join: ns}, {Work: ns}, {Expect: &scenario.Expect{Served: ns, Probes: ns, Within: g.duration()}}, {Leave: ns},
			{Delete: &scenario.Delete{Namespaces: ns, Hold: time.Duration(g.upTo(1)) * time.Hour}},
			{Expect: &scenario.Expect{Released: ns, For: g.duration()}},
		}
	case 1:
		f := g.fault()
		return []step{{Fault: f}, {Expect: &scenario.Expect{Fired: f.Name}}, {Heal: f.Name}}
	case 2:
		o := g.object()
		return []step{{Apply: []object{o}}, {Expect: &scenario.Expect{Object: o}}, {Remove: []object{o, o}}, {Expect: &scenario.Expect{Absent: o}}}
	case 3:
		http := &scenario.HTTP{URL: "http://h:$(PORT_A)/?q=1#f", Status: 200 + g.upTo(1), GoneStatus: 404}
		return []step{{Restart: g.name()}, {Expect: &scenario.Expect{HTTP: http}}}
	case 4:
		return []step{{Gap: &scenario.Gap{Match: g.match(), Steps: g.steps(depth - 1)}}}
	case 5:
		return []step{{Repeat: &scenario.Repeat{Times: 1 + g.upTo(3), Steps: g.steps(depth - 1)}}}
	}
	return []step{{Parallel: [][]step{g.steps(depth - 1), g.steps(depth - 1)}}}
}
