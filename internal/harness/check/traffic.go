package check

import (
	"fmt"
	"net/http"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// trafficAfterLeave: requests about a former tenant stop by the deadline.
func trafficAfterLeave(h *history.History) []result.Violation {
	var found findings
	h.Replay(func(s *history.State, e history.Event) {
		r := e.Request
		if r == nil || !s.AboutFormerTenant(r) || s.Now <= s.TrafficDeadline(r.Namespace) {
			return
		}
		t, _ := s.Tenant(r.Namespace)
		found.add(s, "", result.Violation{
			Check: result.TrafficAfterLeave, Process: r.Process, Namespace: r.Namespace,
			Message:     fmt.Sprintf("%s still sends requests about %s %s after it left", r.Process, r.Namespace, brief(s.Now-t.LeftAt)),
			Evidence:    []string{describeRequest(r)},
			LikelyCause: "a timer, a retry or a cache entry outlives the tenant.",
		})
	})
	return found.violations
}

const (
	// A back-off starts fast, so the rate is judged only once it has had time to grow.
	backOffGrace         = 3 * time.Second
	maxFailuresPerSecond = 20
)

// hotLoop: at most 20 identical failures a second once their cause is 3 s old.
// The causes are injected faults, and the API server's refusals in a Terminating namespace.
func hotLoop(h *history.History) []result.Violation {
	var found findings
	recent := map[string][]time.Duration{}
	count := func(s *history.State, r *history.Request, cause string, since time.Duration) {
		if r == nil || s.Now-since < backOffGrace {
			return
		}
		key := fmt.Sprint(r.Process, "|", r.Namespace, "|", describeRequest(r), "|", r.Selector, "|", cause)
		times := append(recent[key], s.Now)
		for times[0] <= s.Now-time.Second {
			times = times[1:]
		}
		recent[key] = times
		if len(times) > maxFailuresPerSecond {
			found.add(s, "", result.Violation{
				Check: result.HotLoop, Process: r.Process, Namespace: r.Namespace,
				Message: fmt.Sprintf("%s repeats a failing request more than %d times a second, %s into %s",
					r.Process, maxFailuresPerSecond, brief(s.Now-since), cause),
				Evidence:    []string{fmt.Sprintf("%s, %d times in %s", describeRequest(r), len(times), brief(s.Now-times[0]))},
				LikelyCause: "the retry has no back-off, or resets it on every attempt.",
			})
		}
	}
	h.Replay(func(s *history.State, e history.Event) {
		switch {
		case e.Fault != nil && e.Fault.Phase == history.Hit:
			if fault := s.Fault(e.Fault.Name); fault.Hits > 0 && fails(fault.Effect) {
				count(s, s.Request(e.Fault.Request), "fault "+fault.Name, fault.FirstHit)
			}
		case e.Response != nil && !e.Response.Injected && e.Response.Status == http.StatusForbidden:
			if r := s.Request(e.Response.Request); r != nil {
				if t, _ := s.Tenant(r.Namespace); t.DeletingSince != 0 {
					count(s, r, "the deletion of "+r.Namespace, t.DeletingSince)
				}
			}
		}
	})
	return found.violations
}

// fails reports whether a request that the effect hits has failed, and is not merely late.
func fails(effect string) bool {
	var kind string
	_, _ = fmt.Sscan(effect, &kind)
	return kind != "delay" && kind != "hang" && kind != "gap" && effect != "watch stall"
}
