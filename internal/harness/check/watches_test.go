package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// leavesWithWatch opens a watch for a tenant that then leaves.
func leavesWithWatch(s *script) int64 {
	s.join("team-a")
	id := s.watch("pods", "team-a")
	s.leave("team-a")
	return id
}

func closesAfter(d time.Duration) func(*script) {
	return func(s *script) {
		id := leavesWithWatch(s)
		s.wait(d)
		s.closeWatch(id)
		s.wait(time.Hour)
	}
}

// leavesUnseen leaves while the subject cannot watch namespaces, and heals the fault 5 s later.
func leavesUnseen(s *script) int64 {
	s.arm("outage", "status 500", "")
	s.refuse("outage", request("watch", "namespaces", ""))
	id := leavesWithWatch(s)
	s.wait(5 * time.Second)
	s.heal("outage")
	return id
}

func TestWatchLeak(t *testing.T) {
	leak := violates(WatchLeak)
	judgeCases(t, []testCase{
		{"never closed", leak, func(s *script) { leavesWithWatch(s); s.wait(released + 1) }},
		{"closed late", leak, closesAfter(released + 1)},
		{"closed at the deadline", nil, closesAfter(released)},
		{"of a deleted namespace", leak, func(s *script) {
			s.join("team-a")
			s.watch("pods", "team-a")
			s.change("team-a", history.Deleted)
			s.wait(released + 1)
		}},
		{"not excused by work given after the leave", leak, func(s *script) {
			leavesWithWatch(s)
			s.wait(released - time.Second)
			s.change("team-a", history.Touched)
			s.wait(2 * time.Second)
		}},
		{"opened by a subject that lags, and kept", leak, func(s *script) {
			s.closeWatch(leavesWithWatch(s))
			s.wait(time.Second)
			s.watch("pods", "team-a")
			s.wait(released)
		}},
		{"kept through a quick return", nil, func(s *script) { leavesWithWatch(s); s.wait(time.Second); s.join("team-a"); s.wait(time.Hour) }},
		{"cluster-wide or in the subject's own namespace", nil, func(s *script) {
			s.watch("pods", "")
			s.watch("leases", "operator-system")
			closesAfter(0)(s)
		}},
		{"past a shorter within", leak, func(s *script) { leavesWithWatch(s); s.due("team-a", time.Second); s.wait(2 * time.Second) }},
		{"inside a longer within", nil, func(s *script) { leavesWithWatch(s); s.due("team-a", time.Minute); s.wait(59 * time.Second) }},
		{"within ends with its membership", nil, func(s *script) {
			s.closeWatch(leavesWithWatch(s))
			s.due("team-a", time.Second)
			closesAfter(released)(s)
		}},
	})
}

func TestFaultsPostponeTheRelease(t *testing.T) {
	leak := violates(WatchLeak)
	recovers := func(backOff, then time.Duration) func(*script) {
		return func(s *script) {
			id := leavesUnseen(s)
			s.wait(backOff)
			s.watch("namespaces", "")
			s.wait(then)
			s.closeWatch(id)
		}
	}
	meanwhile := func(other history.Request) func(*script) {
		return func(s *script) {
			id := leavesUnseen(s)
			s.call(other, 200)
			s.wait(25 * time.Second)
			s.watch("namespaces", "")
			s.closeWatch(id)
		}
	}
	judgeCases(t, []testCase{
		{"through the subject's back-off", nil, recovers(30*time.Second, released)},
		{"only until it has recovered", leak, recovers(30*time.Second, released+1)},
		{"not for ever", leak, func(s *script) { leavesUnseen(s); s.wait(served + released) }},
		{"although a live read succeeds", nil, meanwhile(history.Request{Process: manager, Verb: "get", Resource: "namespaces", Name: "team-b"})},
		{"although another informer is back", nil, meanwhile(history.Request{Process: manager, Verb: "watch", Resource: "namespaces", Selector: "tier=gold"})},
		{"although another process is back", nil, meanwhile(history.Request{Process: "router", Verb: "watch", Resource: "namespaces"})},
		{"not when aimed at another tenant", leak, func(s *script) {
			s.join("team-b")
			s.arm("outage", "status 500", "team-b")
			s.refuse("outage", request("create", "secrets", "team-b"))
			leavesWithWatch(s)
			s.wait(released + 1)
		}},
		{"a stall, until it is healed", leak, func(s *script) {
			s.arm("stall", "watch stall", "")
			s.hit("stall", s.watch("namespaces", ""))
			leavesWithWatch(s)
			s.wait(20 * time.Second)
			s.heal("stall")
			s.wait(released + 1)
		}},
		{"a stall, although the subject reconnects", nil, func(s *script) {
			s.arm("stall", "watch stall", "")
			leavesWithWatch(s)
			id := s.send(request("watch", "namespaces", ""))
			s.hit("stall", id)
			s.add(history.Event{Response: &history.Response{Request: id, Status: 200}})
			s.wait(20 * time.Second)
		}},
		{"a stall, while it lasts", nil, func(s *script) {
			s.arm("stall", "watch stall", "")
			s.hit("stall", s.watch("namespaces", ""))
			leavesWithWatch(s)
			s.wait(20 * time.Second)
		}},
	})
}

func TestWatchLeakNamesProcessStepAndWatches(t *testing.T) {
	s := newScript()
	s.join("team-a")
	s.call(history.Request{Process: "router", Verb: "watch", Group: "apps", Resource: "deployments", Namespace: "team-a"}, 200)
	own := s.watch("pods", "team-a")
	s.leave("team-a")
	s.closeWatch(own)
	s.step("expect released")
	s.wait(11 * time.Second)
	NewWithT(t).Expect(s.judge()).To(ConsistOf(And(
		HaveField("Message", "router still watches team-a 11s after it left"),
		HaveField("Process", "router"), HaveField("Namespace", "team-a"), HaveField("Step", 3), HaveField("Line", 13),
		HaveField("Evidence", ConsistOf("deployments.apps  opened at step 1 (joined team-a)")),
	)))
}

// faultFree is what a run with one tenant shows of a subject that holds that many identical watches.
func faultFree(identical int) map[string]int {
	s := newScript()
	s.join("preflight")
	for range identical {
		s.watch("pods", "preflight")
	}
	s.closeWatch(s.watch("namespaces", ""))
	s.watch("namespaces", "")
	s.End = s.now
	return model.MostIdenticalWatches(&s.History)
}

func TestDuplicateWatch(t *testing.T) {
	holds := func(usual int, last history.Sample, watches ...history.Request) func(*script) {
		return func(s *script) {
			s.FaultFreeWatches = faultFree(usual)
			s.join("team-a")
			s.join("team-b")
			s.arm("reset", "watch reset", "team-a")
			first := s.watch("pods", "team-a")
			s.hit("reset", first)
			s.closeWatch(first)
			for _, w := range watches {
				s.call(w, 200)
			}
			s.sample(last)
		}
	}
	load := history.Load{Members: 1, Objects: 1}
	settled, duplicate := history.Sample{Settled: true, Load: load}, violates(DuplicateWatch)
	pods, namespaces, unseen := request("watch", "pods", "team-a"), request("watch", "namespaces", ""), request("watch", "jobs", "team-a")
	selected, routers := pods, pods
	selected.Selector, routers.Process = "app=web", "router"
	judgeCases(t, []testCase{
		{"one more after a reconnect", duplicate, holds(1, settled, pods, pods)},
		{"one more cluster-wide", duplicate, holds(1, settled, namespaces, namespaces)},
		{"two standing watches on one path", nil, holds(2, settled, pods, pods)},
		{"a third beside them", duplicate, holds(2, settled, pods, pods, pods)},
		{"a passing overlap", nil, holds(1, history.Sample{Load: load}, pods, pods)},
		{"other selector, process or tenant", nil, holds(1, settled, pods, selected, routers, request("watch", "pods", "team-b"))},
		{"one for each piece of work", nil, holds(1, history.Sample{Settled: true, Load: history.Load{Members: 1, Objects: 2}}, pods, pods)},
		{"cluster-wide, one for each tenant", nil, holds(1, history.Sample{Settled: true, Load: history.Load{Members: 2, Objects: 2}}, namespaces, namespaces)},
		{"two of a shape that no fault-free run showed", nil, holds(1, settled, unseen, unseen)},
		{"three of such a shape", duplicate, holds(1, settled, unseen, unseen, unseen)},
	})
}
