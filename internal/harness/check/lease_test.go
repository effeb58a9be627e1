package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

func forLease(verb string) history.Request {
	return history.Request{Process: manager, Verb: verb, Group: "coordination.k8s.io", Resource: "leases", Namespace: "system", Name: "lock"}
}

func leaseSays(verb, holder string) func(*script) {
	return func(s *script) {
		id := s.send(forLease(verb))
		s.add(history.Event{Lease: &history.Lease{Request: id, Holder: holder, Duration: 15 * time.Second}})
		s.add(history.Event{Response: &history.Response{Request: id, Status: 200}})
	}
}

func waits(d time.Duration) func(*script) { return func(s *script) { s.wait(d) } }

func TestWhichExitsHaveAnExcuse(t *testing.T) {
	leads := leaseSays("update", "me")
	fails := func(namespace string, r history.Request) func(*script) {
		return func(s *script) { s.arm("f", "status 500", namespace); s.refuse("f", r); s.heal("f") }
	}
	clusterWide := fails("", request("list", "namespaces", ""))
	for name, c := range map[string]struct {
		write  func(*script)
		excuse string
	}{
		"out of the blue":                     {then(), ""},
		"a leader in good standing":           {then(leads, waits(2*time.Second)), ""},
		"its renewal was refused":             {then(leads, fails("", forLease("update"))), "lost the Lease system/lock"},
		"it has renewed since":                {then(leads, serves("team-a"), fails("", forLease("update")), leads), ""},
		"its renewals stopped arriving":       {then(leads, waits(time.Second), leads, waits(10*time.Second)), "lost the Lease"},
		"its connection went silent":          {then(leads, func(s *script) { s.arm("f", "watch blackhole", ""); s.hit("f", s.watch("pods", "")) }, waits(5*time.Second)), "lost the Lease"},
		"a lock that it never renews":         {then(leads, waits(time.Minute)), ""},
		"it has recovered and is ready":       {then(clusterWide, func(s *script) { s.watch("namespaces", ""); s.process(history.Ready, "") }), ""},
		"it only calls itself ready":          {then(clusterWide, func(s *script) { s.watch("pods", ""); s.process(history.Ready, "") }), "before it was ready"},
		"it saw another holder":               {then(leads, leaseSays("get", "other")), "lost the Lease"},
		"it gave the Lease up on its way out": {then(leads, leaseSays("update", "")), ""},
		"a panic after the loss":              {then(leads, leaseSays("get", "other"), func(s *script) { s.process(history.Panicked, "panic: x") }), ""},
		"a cluster-wide fault at start":       {clusterWide, "before it was ready"},
		"that was in an earlier process":      {then(clusterWide, func(s *script) { s.process(history.Killed, ""); s.process(history.Started, "") }), ""},
		"it has served since":                 {then(clusterWide, serves("team-a")), ""},
		"one tenant's fault at start":         {then(func(s *script) { s.join("team-a") }, fails("team-a", request("list", "pods", "team-a"))), ""},
	} {
		s := newScript()
		c.write(s)
		s.stopJudging()
		excuse := model.Replay(&s.History, func(*model.State, history.Event) {}).ExcuseFor(manager)
		NewWithT(t).Expect(excuse).To(And(ContainSubstring(c.excuse), WithTransform(func(e string) bool { return e == "" }, Equal(c.excuse == ""))), name)
	}
}

func TestAnExcusedExitIsANoteOnceTheStepsHaveBegun(t *testing.T) {
	NewWithT(t).Expect(judged(func(s *script) {
		s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Exited, Detail: "exit status 0", Excuse: "it had just started"}})
		s.add(history.Event{Step: &history.Step{Number: 1}})
		s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Exited, Detail: "exit status 1", Excuse: "it had lost the Lease"}})
	})).To(And(HaveField("Violations", BeEmpty()), HaveField("Notes", ConsistOf(ContainSubstring("lost the Lease")))))
}

func TestDeadlinesStartWhenTheLeaseIsHeld(t *testing.T) {
	cleansUp := func(after time.Duration) func(*script) {
		return then(leaseSays("update", "first"), serves("team-a"), leaves, func(s *script) {
			s.process(history.Killed, "")
			s.process(history.Started, "")
			s.process(history.Ready, "")
		}, waits(15*time.Second), leaseSays("update", "second"), waits(after), func(s *script) { s.call(request("delete", "secrets", "team-a"), 200) })
	}
	judgeCases(t, []testCase{{"soon after", nil, cleansUp(released / 2)}, {"long after", violates(TrafficAfterLeave), cleansUp(2 * released)}})
}
