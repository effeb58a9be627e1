package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func onlyViolation(t *testing.T, write func(*script)) result.Violation {
	t.Helper()
	violations := judged(write).Violations
	NewWithT(t).Expect(violations).To(HaveLen(1))
	return violations[0]
}

func (s *script) outage(r history.Request, times int) {
	s.arm("outage", "status 500", "")
	for range times {
		s.refuse("outage", r)
	}
	s.heal("outage")
}

func (s *script) rejoin(namespace string) {
	s.join(namespace)
	s.leave(namespace)
	s.join(namespace)
}

func droppedWrite(namespace, resource string, attempts int) func(*script) {
	return func(s *script) {
		s.join(namespace)
		s.outage(request("create", resource, namespace), attempts)
		s.neverServe(namespace, "echo")
	}
}

func skippedRejoin(s *script) {
	s.rejoin("team-a")
	s.neverServe("team-a", "echo")
}

func leakedWatches(namespace string, closed []string, leaked ...string) func(*script) {
	return func(s *script) {
		s.join(namespace)
		for _, resource := range leaked {
			s.watch(resource, namespace)
		}
		for _, resource := range closed {
			defer s.wait(2 * released)
			defer s.closeWatch(s.watch(resource, namespace))
		}
		if s.leave(namespace); closed == nil {
			s.wait(2 * released)
		}
	}
}

func panicIn(function, exception, headline string) func(*script) {
	return func(s *script) {
		s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Panicked, Detail: headline, Exception: exception, Frame: function, Fatal: true}})
		s.process(history.Exited, "exit status 2")
	}
}

func exitAfter(exception, frame string) func(*script) {
	return func(s *script) {
		s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Exited, Detail: "exit status 1", Exception: exception, Frame: frame}})
	}
}

func stuck(namespace string, holders ...string) func(*script) {
	return func(s *script) {
		s.join(namespace)
		s.outcome(history.Outcome{Of: history.Deletion, Namespace: namespace, HeldBy: holders})
	}
}

func expecting(namespace string, o history.Outcome) func(*script) {
	return func(s *script) {
		s.join(namespace)
		o.Of, o.Namespace = history.ScenarioCondition, namespace
		s.outcome(o)
	}
}

// Each group has several histories of one defect.
func TestOneDefectIsOneFindingAndAnotherIsAnother(t *testing.T) {
	nothing := func(*script) {}
	defects := map[string]string{}
	for defect, scripts := range map[string][]func(*script){
		"gives up on a create": {droppedWrite("team-a", "secrets", 6), droppedWrite("team-b", "secrets", 5), func(s *script) {
			s.rejoin("team-a")
			droppedWrite("team-a", "secrets", 6)(s)
		}},
		"never retries it":      {droppedWrite("team-a", "secrets", 1), droppedWrite("team-a", "secrets", 2)},
		"gives up on another":   {droppedWrite("team-a", "services", 6)},
		"does not retry a list": {then(func(s *script) { s.outage(request("list", "configmaps", ""), 1) }, skippedRejoin)},
		"skips a rejoin": {skippedRejoin, func(s *script) {
			s.join("team-a")
			s.outage(request("create", "secrets", "team-a"), 1)
			s.leave("team-a")
			skippedRejoin(s)
		}},
		"skips it for another probe": {func(s *script) {
			s.rejoin("team-a")
			s.neverServe("team-a", "route")
		}},
		"ends no watch": {leakedWatches("team-a", nil, "pods"), leakedWatches("team-b", nil, "pods", "secrets"), func(s *script) {
			s.join("team-a")
			s.closeWatch(s.watch("pods", "team-a"))
			leakedWatches("team-a", nil, "pods")(s)
		}},
		"leaves one watch":          {leakedWatches("team-a", []string{"pods"}, "secrets"), leakedWatches("team-b", []string{"services"}, "secrets", "secrets")},
		"leaves another":            {leakedWatches("team-a", []string{"pods"}, "services")},
		"keeps a route":             {stale("route", nothing)},
		"never cleans up":           {stale("echo", nothing)},
		"does not retry a clean-up": {stale("echo", func(s *script) { s.outage(request("delete", "secrets", "team-a"), 1) })},
		"misses it while down":      {stale("echo", func(s *script) { s.process(history.Killed, "") })},
		"keeps an orphan":           {afterDelete((*work).seeDone)},
		"serves a former tenant":    {then(serves("team-a"), leaves, waits(released), offers("team-a", "echo", (*work).seeDone))},
		"serves an outsider":        {offers("team-a", "echo", (*work).seeDone)},
		"panics on a delete":        {panicIn("main.onDelete", "panic", "panic: no team-a at 0x1"), panicIn("main.onDelete", "panic", "panic: other words")},
		"has a nil map there too":   {panicIn("main.onDelete", "write to a nil map", "panic: no team-a at 0x1")},
		"panics on an add":          {panicIn("main.onAdd", "panic", "panic: no team-a at 0x1")},
		"raises an exception":       {exitAfter("KeyError", "op.py sync")},
		"raises another":            {exitAfter("TypeError", "op.py sync")},
		"raises it elsewhere":       {exitAfter("KeyError", "op.py clean")},
		"just exits":                {exitAfter("", "")},
		"strands a finalizer":       {stuck("team-a", "finalizer x.io/team-a"), stuck("team-b", "finalizer x.io/team-b")},
		"strands another":           {stuck("team-a", "finalizer x.io/other")},
		"refuses the deletion":      {stuck("team-a", "webhook guard.x.io")},
		"lacks a URL":               {expecting("team-1", history.Outcome{Object: "/v1/team-1"}), expecting("team-2", history.Outcome{Object: "/v1/team-2"})},
		"lacks another":             {expecting("team-1", history.Outcome{Object: "/v2/team-1"})},
		"keeps that URL":            {expecting("team-1", history.Outcome{Object: "/v1/team-1", Absent: true})},
		"lacks a quota":             {expecting("team-1", history.Outcome{Object: "team-1-quota"}), expecting("team-2", history.Outcome{Object: "team-2-quota"})},
		"lacks a field of it":       {expecting("team-1", history.Outcome{Object: "team-1-quota", Field: "spec.hard"})},
	} {
		id := onlyViolation(t, scripts[0]).Finding
		if other, taken := defects[id]; taken {
			t.Errorf("%q and %q are both %s", defect, other, id)
		}
		defects[id] = defect
		for i, write := range scripts {
			if got := onlyViolation(t, write).Finding; got != id {
				t.Errorf("script %d of %q is %s, and the first is %s", i, defect, got, id)
			}
		}
	}
}

func TestTwoGoroutineLeaksAreTwoFindingsWhereverTheirLinesAre(t *testing.T) {
	findings := func(line int) (ids []string) {
		res := judged(func(s *script) {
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

func TestAViolationNamesItsProbeAndWhatBecameOfItsRequests(t *testing.T) {
	g := NewWithT(t)
	g.Expect(onlyViolation(t, droppedWrite("team-a", "secrets", 5))).To(And(
		HaveField("Requests", ConsistOf("manager: create secrets in team-a under fault outage: 500 x5, and no success since")),
		HaveField("LikelyCause", ContainSubstring("a write that failed"))))
	g.Expect(onlyViolation(t, skippedRejoin)).To(And(HaveField("Probes", ConsistOf("echo")), HaveField("Requests", BeEmpty())))

	g.Expect(onlyViolation(t, func(s *script) {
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

	g.Expect(onlyViolation(t, func(s *script) {
		s.join("team-a")
		s.outage(request("create", "secrets", "team-a"), 1)
		s.add(history.Event{Response: &history.Response{Request: s.send(request("create", "secrets", "team-a")), Status: 403, Refusal: "exceeded quota"}})
		s.neverServe("team-a", "echo")
	})).To(And(
		HaveField("Requests", ConsistOf(HaveSuffix("500, 403, and no success since\n  the API server said: exceeded quota"))),
		HaveField("LikelyCause", "")), "the write was tried again, so it has not been given up")
}

func TestAnExpiredTokenSaysOnWhichClustersItBites(t *testing.T) {
	NewWithT(t).Expect(onlyViolation(t, func(s *script) {
		s.join("team-a")
		s.add(history.Event{Response: &history.Response{Request: s.send(request("create", "secrets", "team-a")), Status: 401, TokenExpired: true}})
		s.neverServe("team-a", "echo")
	}).LikelyCause).To(ContainSubstring("--service-account-extend-token-expiration=false"))
}
