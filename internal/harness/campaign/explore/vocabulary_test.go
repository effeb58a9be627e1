package explore

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// choices lists what a file may write for a union, by its tags: the keys, each followed by every value of an enumeration.
func choices[T any]() (keys []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		tag := field.Tag.Get("file")
		if !strings.Contains(tag, ",oneof=") {
			continue
		}
		key, _, _ := strings.Cut(tag, ",")
		enum := regexp.MustCompile(`enum=([^,]+)`).FindStringSubmatch(tag)
		if enum == nil {
			keys = append(keys, key)
			continue
		}
		for value := range strings.SplitSeq(enum[1], "|") {
			keys = append(keys, key+" "+value)
		}
	}
	return keys
}

// planned returns every step of many plans, for a subject that is patient enough for all of them.
func planned(served time.Duration) (steps []scenario.Step) {
	s := labelledSubject()
	s.Timeouts.Served = served
	s.OptionalCRDs, s.Processes[0].Previous, s.Processes[0].Workload = s.CRDs, &subject.Release{}, &subject.Workload{Kind: "StatefulSet"}
	traffic := richTraffic()
	traffic.Requests = append(traffic.Requests, seenRequest{request: request{"manager", inTenant, "services", "create"}, Stage: atWork})
	for _, plan := range firstPlans(s, traffic, 1, 300) {
		scenario.Walk(plan.Steps, func(step scenario.Step) { steps = append(steps, step) })
	}
	return steps
}

// wantKnown has the validator accept the step, and the printer bring it back.
func wantKnown(g *WithT, step scenario.Step) {
	setting := []scenario.Step{{Join: []string{"in"}}, {Create: []string{"out"}}, {Fault: &scenario.Fault{Name: "armed", Hang: true}}, {Stop: &scenario.Stop{Process: "q"}}}
	sc := &scenario.Scenario{Name: "s", Steps: append(setting, step)}
	g.Expect(sc.Validate()).To(Succeed())
	g.Expect(withoutLines(reread(g, sc).Steps)).To(Equal(sc.Steps))
}

func TestEveryStepIsKnownToValidatorPrinterAndExplorer(t *testing.T) {
	const object = `{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: in}}`
	samples := map[string]string{
		"create": "new", "join": "new", "leave": "in", "delete": "in", "work": "in", "apply": object, "remove": object,
		"fault": "{name: f, status: 500}", "heal": "armed", "gap": "{steps: [{leave: in}]}", "restart": "all",
		"repeat": "{times: 2, steps: [{work: in}]}", "parallel": "[[{work: in}], [{work: out}]]",
		"change": "{namespace: in, probe: p, name: grow}", "undo": "in", "touch": "in", "vary": "{namespace: in, probe: p, patches: [{spec: {}}]}",
		"namesake": "in", "update": "in", "damage": "{namespace: in, by: edit}", "withdraw": "in", "stop": "{process: p, graceful: true}", "start": "all",
		"depose": "{process: all, to: rival, steps: [{work: in}]}", "rewind": "{process: all, steps: [{leave: in}]}", "rotate": "{process: p, overlap: 2s}",
		"expect done": "in", "expect kept": "in", "expect served": "in", "expect released": "out", "expect object": object, "expect absent": object,
		"assemble": "in", "dismantle": "{namespace: in, probe: p, order: [2, 1]}", "stranger": "{namespace: in, does: edit, steps: [{work: in}]}",
		"pods": "{namespace: in, become: evicted}", "rollout": "all", "upgrade": "{}", "installCRDs optional": "optional", "expect truthful": "in",
		"expect http": "'http://127.0.0.1:1/'", "expect fired": "armed",
	}
	// These name objects and URLs that mean something to one subject, which only its author knows. A rotation is a minute's wait.
	unplannable := []string{"rotate", "apply", "remove", "expect object", "expect absent", "expect http"}

	keys := slices.DeleteFunc(choices[scenario.Step](), func(key string) bool { return key == "expect" })
	for _, key := range choices[scenario.Expect]() {
		keys = append(keys, "expect "+key)
	}
	steps := planned(time.Minute)
	for _, key := range keys {
		t.Run(key, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(samples).To(HaveKey(key), "give the step a sample")
			text := "{" + strings.Fields(key)[0] + ": " + samples[key] + "}"
			if inner, isExpectation := strings.CutPrefix(key, "expect "); isExpectation {
				text = "{expect: {" + inner + ": " + samples[key] + "}}"
			}
			sc, err := scenario.Parse("s.yaml", []byte("{version: 1, steps: [{join: in}, {create: out}, {fault: {name: armed, hang: true}}, {stop: q}, "+text+"]}"))
			g.Expect(err).NotTo(HaveOccurred())
			step := withoutLines(sc.Steps)[4]
			wantKnown(g, step)
			g.Expect(step.String()).To(HavePrefix(key))
			isPlanned := slices.ContainsFunc(steps, func(s scenario.Step) bool { return strings.HasPrefix(s.String(), key) })
			g.Expect(isPlanned).To(Equal(!slices.Contains(unplannable, key)), "the explorer must plan it, unless it cannot")
		})
	}
}

func TestEveryEffectIsKnownToValidatorPrinterAndExplorer(t *testing.T) {
	steps := planned(time.Hour)
	for _, key := range choices[scenario.Fault]() {
		t.Run(key, func(t *testing.T) {
			g := NewWithT(t)
			at := slices.IndexFunc(scenario.Effects(), func(e effect) bool { return e.Key == key })
			g.Expect(at).NotTo(BeNumerically("<", 0), "it is missing from scenario.Effects")
			e := scenario.Effects()[at]
			f := e.Example
			f.Name = "f"
			wantKnown(g, scenario.Step{Fault: &f})
			g.Expect(f.Describe()).To(HavePrefix(key))
			g.Expect(steps).To(ContainElement(Satisfy(func(s scenario.Step) bool { return s.Fault != nil && s.Fault.Effect().Family == e.Family })))
			g.Expect(slices.Concat(richTraffic().Requests[0].familyNames(), richTraffic().Requests[2].familyNames())).To(ContainElement(e.Family))
		})
	}
}

func TestAFaultThatACorrectClientIsSlowToNoticeIsPlannedOnlyWithTimeForThat(t *testing.T) {
	isSlow := func(s scenario.Step) bool { return s.Fault != nil && s.Fault.Effect().Unnoticed > 0 }
	g := NewWithT(t)
	g.Expect(planned(90 * time.Second)).NotTo(ContainElement(Satisfy(isSlow)))
	s := labelledSubject()
	s.Timeouts.Served = time.Hour
	for _, http1 := range []bool{false, true} {
		for p := newPlanner(Options{Subject: s, HTTP1: http1}, typicalTraffic()); p.made < 300; {
			if plan := p.next(); http1 || plan.HTTP1 {
				g.Expect(plan.Steps).NotTo(ContainElement(Satisfy(isSlow)), "HTTP/1.1 has no pings")
			}
		}
	}
}
