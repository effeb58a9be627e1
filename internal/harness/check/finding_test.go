package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func onlyViolation(t *testing.T, tell func(*story)) result.Violation {
	t.Helper()
	violations := told(tell).Violations
	NewWithT(t).Expect(violations).To(HaveLen(1))
	return violations[0]
}

func (s *story) neverServe(namespace string, probes ...string) {
	s.wait(served)
	for _, probe := range probes {
		s.outcome(history.Outcome{Of: history.WorkDone, Namespace: namespace, Probe: probe, Want: "a result", Saw: "none", Waited: served})
	}
}

func (s *story) outage(r history.Request, times int) {
	s.arm("outage", "status 500", "")
	for range times {
		s.refuse("outage", r)
	}
	s.heal("outage")
}

func (s *story) rejoin(namespace string) {
	s.join(namespace)
	s.leave(namespace)
	s.join(namespace)
}

func droppedWrite(namespace, resource string) func(*story) {
	return func(s *story) {
		s.join(namespace)
		s.outage(request("create", resource, namespace), 5)
		s.neverServe(namespace, "echo")
	}
}

func skippedRejoin(s *story) {
	s.rejoin("team-a")
	s.neverServe("team-a", "echo", "route")
}

func leakedWatches(namespace string, closed []string, leaked ...string) func(*story) {
	return func(s *story) {
		s.join(namespace)
		for _, resource := range leaked {
			s.watch(resource, namespace)
		}
		for _, resource := range closed {
			defer s.wait(2 * released)
			defer s.hangUp(s.watch(resource, namespace))
		}
		if s.leave(namespace); closed == nil {
			s.wait(2 * released)
		}
	}
}

func panicIn(function, headline string) func(*story) {
	return func(s *story) {
		s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Panicked, Detail: headline, Excerpt: []string{
			"goroutine 7 [running]:", "net/http.(*conn).serve.func1()", "panic({0x1, 0x2})", "runtime.gopanic(0x3)", function + "(0xc000123)", "\t/src/main.go:12 +0x1d",
		}}})
		s.process(history.Exited, "exit status 2")
	}
}

// Each group tells of one defect in several ways. The IDs are frozen, since subject files hold them.
func TestOneDefectIsOneFindingAndAnotherIsAnother(t *testing.T) {
	for id, stories := range map[string][]func(*story){
		"not-served-b8d648": {droppedWrite("team-a", "secrets"), droppedWrite("team-b", "services"), func(s *story) {
			s.rejoin("team-a")
			droppedWrite("team-a", "secrets")(s)
		}},
		"not-served-511739": {func(s *story) {
			s.rejoin("team-a")
			s.outage(request("list", "configmaps", "team-a"), 1)
			s.neverServe("team-a", "echo")
		}},
		"not-served-fa6f31": {skippedRejoin, func(s *story) {
			s.join("team-a")
			s.outage(request("create", "secrets", "team-a"), 1)
			s.leave("team-a")
			skippedRejoin(s)
		}},
		"watch-leak-6ba155": {leakedWatches("team-a", nil, "pods"), leakedWatches("team-b", nil, "pods", "secrets"), func(s *story) {
			s.join("team-a")
			s.hangUp(s.watch("pods", "team-a"))
			leakedWatches("team-a", nil, "pods")(s)
		}},
		"watch-leak-8e95b9":   {leakedWatches("team-a", []string{"pods"}, "secrets"), leakedWatches("team-b", []string{"services"}, "secrets", "secrets")},
		"watch-leak-8efa3e":   {leakedWatches("team-a", []string{"pods"}, "services")},
		"stale-output-1535cd": {unmet(history.GoneAfterLeave), unmet(history.GoneAfterDelete), unmet(history.WorkIgnored)},
		"crash-d2f347":        {panicIn("main.(*c).onDelete", "panic: no team-a at 0x1"), panicIn("main.(*c).onDelete", "panic: no team-b at 0x2")},
		"crash-03643c":        {panicIn("main.(*c).onAdd", "panic: no team-a at 0x1")},
	} {
		for i, tell := range stories {
			if got := onlyViolation(t, tell).Finding; got != id {
				t.Errorf("story %d of %s is %s", i, id, got)
			}
		}
	}
}

func TestTwoGoroutineLeaksAreTwoFindingsWhereverTheirLinesAre(t *testing.T) {
	findings := func(line int) (ids []string) {
		res := told(func(s *story) {
			own := history.Frame{Function: "example.com/op.start", Line: line}
			informer := func(part string) history.Stack {
				return history.Stack{Frames: []history.Frame{{Function: "k8s.io/cache." + part}}, CreatedBy: history.Frame{Function: "k8s.io/wait.Start" + part}, Own: own}
			}
			s.Stacks = []history.Stack{informer("run"), informer("pop"), {Frames: []history.Frame{{Function: own.Function + ".func1"}}, CreatedBy: own, Own: own}}
			for cycle := 1; cycle <= 8; cycle++ {
				s.sample(history.Sample{Settled: cycle == 8, Goroutines: []history.Goroutines{{Stack: 0, Count: cycle}, {Stack: 1, Count: cycle}, {Stack: 2, Count: cycle}}})
			}
		})
		for _, f := range result.Group([]result.Scenario{res}) {
			ids = append(ids, f.ID)
		}
		return ids
	}
	NewWithT(t).Expect(findings(10)).To(And(HaveLen(2), ConsistOf(findings(99))))
}

func TestAViolationNamesItsProbesAndWhatBecameOfItsRequests(t *testing.T) {
	g := NewWithT(t)
	g.Expect(onlyViolation(t, droppedWrite("team-a", "secrets"))).To(And(
		HaveField("Requests", ConsistOf("manager: create secrets in team-a under fault outage: 500 x5, and no success since")),
		HaveField("LikelyCause", ContainSubstring("a write that failed"))))
	g.Expect(onlyViolation(t, skippedRejoin)).To(And(HaveField("Probes", ConsistOf("echo", "route")), HaveField("Requests", BeEmpty())))

	g.Expect(onlyViolation(t, func(s *story) {
		s.join("team-a")
		s.join("team-b")
		s.outage(request("create", "secrets", "team-b"), 1)
		s.outage(request("create", "secrets", "team-a"), 2)
		s.wait(time.Second)
		s.call(request("create", "secrets", "team-a"), 201)
		s.neverServe("team-a", "echo")
	})).To(And(
		HaveField("Requests", ConsistOf("manager: create secrets in team-a under fault outage: 500 x2, 201")),
		HaveField("LikelyCause", "")), "the retry got through, so nothing supports a cause")
}

func TestDigitsTellFindingsApartUnlessTheyAreAPortOrATenant(t *testing.T) {
	finding := func(o history.Outcome) string {
		return onlyViolation(t, func(s *story) {
			s.join(o.Namespace)
			s.outcome(o)
		}).Finding
	}
	expecting := func(namespace, url string) string {
		return finding(history.Outcome{Of: history.ScenarioCondition, Namespace: namespace, Want: "status 200 from http://127.0.0.1:" + url})
	}
	heldBy := func(saw string) string {
		return finding(history.Outcome{Of: history.Deletion, Namespace: "team-a", Saw: saw})
	}
	g := NewWithT(t)
	g.Expect(expecting("team-1", "80/v1/team-1")).To(And(Equal(expecting("team-2", "81/v1/team-2")), Not(Equal(expecting("team-1", "80/v2/team-1")))))
	g.Expect(heldBy("x-k8s.io/a in 1 resource")).To(And(Equal(heldBy("x-k8s.io/a in 2 resource")), Not(Equal(heldBy("x-k8s.io/b in 1 resource")))))
}
