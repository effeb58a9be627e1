package check

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	// A back-off starts fast, so the rate is judged only once it has had time to grow.
	backOffGrace         = 3 * time.Second
	maxFailuresPerSecond = 20
	// client-go's default rate limit holds a loop without any pause to this.
	doubtfulFailuresPerSecond = 5
)

// retries are the failures of one request for one cause.
type retries struct {
	request *history.Request
	cause   string
	// causeSince is when the cause began, and first when this request first failed for it.
	causeSince, first time.Duration
	// lastSecond holds the times of the latest failures, without those in the cause's grace.
	lastSecond []time.Duration
	peak       int
}

// hotLoop: at most 20 identical failures a second once their cause is 3 s old.
func hotLoop(h *history.History) []result.Violation {
	var found findings
	replayRetries(h, func(s *history.State, r *retries) {
		if len(r.lastSecond) <= maxFailuresPerSecond {
			return
		}
		found.add(s, "", result.Violation{
			Check: result.HotLoop, Process: r.request.Process, Namespace: r.request.Namespace,
			Message: fmt.Sprintf("%s repeats a failing request more than %d times a second, %s into %s",
				r.request.Process, maxFailuresPerSecond, brief(s.Now-r.causeSince), r.cause),
			Evidence:    []string{fmt.Sprintf("%s, %d times in %s", describeRequest(r.request), len(r.lastSecond), brief(s.Now-r.lastSecond[0]))},
			LikelyCause: "the retry has no back-off, or resets it on every attempt.",
		})
	})
	return found.violations
}

// DoubtfulRetries describes the retries that kept within hot-loop's limit and yet did not back off.
// A history cannot tell a short fixed pause, which is allowed, from a hot loop that was slowed down.
func DoubtfulRetries(h *history.History) []string {
	var doubtful []*retries
	replayRetries(h, func(s *history.State, r *retries) {
		if s.Now-r.first >= backOffGrace && len(r.lastSecond) >= doubtfulFailuresPerSecond && !slices.Contains(doubtful, r) {
			doubtful = append(doubtful, r)
		}
	})
	var notes []string
	for _, r := range doubtful {
		if r.peak <= maxFailuresPerSecond && len(notes) < maxEvidence {
			notes = append(notes, fmt.Sprintf(
				"%s kept repeating %s %d times a second under %s: %s allows %d, but a busy machine or a rate limit may be hiding a faster loop",
				r.request.Process, describeRequest(r.request), r.peak, r.cause, result.HotLoop, maxFailuresPerSecond))
		}
	}
	return notes
}

// replayRetries calls failed for each failure whose cause is past its grace.
// The causes are injected faults, and the API server's refusals in a Terminating namespace.
func replayRetries(h *history.History, failed func(*history.State, *retries)) {
	all := map[string]*retries{}
	count := func(s *history.State, request *history.Request, cause string, since time.Duration) {
		if request == nil {
			return
		}
		key := fmt.Sprint(request.Process, "|", request.Namespace, "|", describeRequest(request), "|", request.Selector, "|", cause, "|", since)
		r := all[key]
		if r == nil {
			r = &retries{request: request, cause: cause, causeSince: since, first: s.Now}
			all[key] = r
		}
		if s.Now-since < backOffGrace {
			return
		}
		r.lastSecond = append(r.lastSecond, s.Now)
		for r.lastSecond[0] <= s.Now-time.Second {
			r.lastSecond = r.lastSecond[1:]
		}
		r.peak = max(r.peak, len(r.lastSecond))
		failed(s, r)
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
}

// fails reports whether a request that the effect hits has failed, and is not merely late.
func fails(effect string) bool {
	var kind string
	_, _ = fmt.Sscan(effect, &kind)
	return kind != "delay" && kind != "hang" && kind != "gap" && effect != "watch stall"
}
