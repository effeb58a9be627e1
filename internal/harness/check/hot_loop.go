package check

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	// A back-off starts fast, so the rate is judged only once it has had time to grow.
	backOffGrace         = 3 * time.Second
	maxFailuresPerSecond = 20
	// minFailureTime is the grace, and the second that it takes to measure a rate.
	minFailureTime = backOffGrace + time.Second
	// notedFailuresPerSecond gets a note. client-go's default rate limit slows a loop without any pause down to this.
	notedFailuresPerSecond = 5
	// A busy machine slows a loop down, but nearly all of its retries still follow their failure at once, and none waits long.
	atOnce    = time.Second / maxFailuresPerSecond
	longPause = 500 * time.Millisecond
)

// retryLoop is the repeated failures of one request for one cause.
type retryLoop struct {
	request *history.Request
	// cause is for the message, and trigger for the finding's identity.
	cause, trigger string
	// causeSince is when the cause began, and first when this request first failed for it.
	causeSince, first time.Duration
	// lastSecond holds the times of the failures in the last second. It leaves out those within backOffGrace of the
	// cause's start.
	lastSecond []time.Duration
	peak       int
	// pauses holds the pause before each of the latest attempts, since the last long pause. failedAt is the time of the
	// latest failure.
	pauses   []time.Duration
	failedAt time.Duration
}

// isUnpaused reports whether all but one of the latest attempts came at once after a failure. Short bursts with pauses
// between them do not count.
func (r *retryLoop) isUnpaused() bool {
	return len(r.pauses) == maxFailuresPerSecond && slices.Sorted(slices.Values(r.pauses))[maxFailuresPerSecond-2] < atOnce
}

func (r *retryLoop) pausedFor(pause time.Duration) {
	if r.pauses = append(r.pauses, pause); pause > longPause {
		r.pauses = nil
	}
	r.pauses = r.pauses[max(0, len(r.pauses)-maxFailuresPerSecond):]
}

// HotLoop is violated when a failing request is retried without a back-off.
const HotLoop = "hot-loop"

var hotLoopHelp = help{
	promise: "Retries back off.",
	judged: []string{
		fmt.Sprintf("It is a violation if more than %v identical requests fail within one second, once the cause is %v old. Requests "+
			"are identical if process, verb, resource, namespace, name and selectors agree. Creates with generateName have no "+
			"name, so different ones count as identical.", maxFailuresPerSecond, backOffGrace),
		"A cause is a fault that fails requests, counted from its first hit, or the 403s of a Terminating namespace.",
		fmt.Sprintf("On a busy machine a loop may not reach that rate, so retrying without a pause is a violation too. That means "+
			"that %v of the last %v attempts came within %v of a failure, and none waited over %v.",
			maxFailuresPerSecond-1, maxFailuresPerSecond, atOnce, longPause),
	},
	excused: []string{
		"Other real errors, such as 404, 409 and 429.",
		fmt.Sprintf("A request that still fails %v to %v times a second after %v, with pauses. It only gets a note. A short fixed "+
			"pause is allowed, and looks the same as a hot loop that a client's rate limit or an overloaded machine slows "+
			"down. Try --parallel 1.", notedFailuresPerSecond, maxFailuresPerSecond, backOffGrace),
	},
	checkedWhen: fmt.Sprintf("A fault or a Terminating namespace failed a request, and lasted %v.", minFailureTime),
	findings:    "Resource, whether the request reads or writes, and whether a fault or a Terminating namespace failed it.",
	cannotSee: []string{
		fmt.Sprintf("Anything under a fault shorter than %v, or a loop that uses a new name each time.", minFailureTime),
	},
	fix:   "Requeue through a rate limiter, and reset it only after a success.",
	rules: []section{pausesRule},
}

func (registry) HotLoop() Check {
	whyNotChecked := fmt.Sprintf("no request kept failing for %s, under a fault or in a Terminating namespace", minFailureTime)
	return Check{ID: HotLoop, help: hotLoopHelp, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		j.markCheckedIf(hasLastingFailure(h))
		judgeRetries(h, j)
		j.notes = notesOnSteadyRetries(h)
	}}
}

// hasLastingFailure reports whether some cause made a request fail, and lasted long enough for a hot loop to show.
func hasLastingFailure(h *history.History) (found bool) {
	refusedIn := map[string]bool{}
	model.Replay(h, func(s *model.State, e history.Event) {
		switch {
		case e.Fault != nil && e.Fault.Phase == history.Ended:
			fault := s.Fault(e.Fault.Name)
			found = found || fault.Fails && fault.Hits > 0 && s.Now-fault.FirstHit >= minFailureTime
		case e.Tenant != nil && e.Tenant.Change == history.Deleted:
			t, _ := s.Tenant(e.Tenant.Namespace)
			found = found || refusedIn[e.Tenant.Namespace] && s.Now-t.DeletingSince >= minFailureTime
			delete(refusedIn, e.Tenant.Namespace)
		default:
			if r := refusedWhileTerminating(s, e); r != nil {
				refusedIn[r.Namespace] = true
			}
		}
	})
	return found
}

func refusedWhileTerminating(s *model.State, e history.Event) *history.Request {
	if e.Response == nil || e.Response.Injected || e.Response.Status != http.StatusForbidden {
		return nil
	}
	r := s.Request(e.Response.Request)
	if r == nil {
		return nil
	}
	if t, _ := s.Tenant(r.Namespace); t.DeletingSince == 0 {
		return nil
	}
	return r
}

func judgeRetries(h *history.History, j *judgement) {
	replayRetries(h, func(s *model.State, r *retryLoop) {
		pace := fmt.Sprintf("more than %d times a second", maxFailuresPerSecond)
		if len(r.lastSecond) <= maxFailuresPerSecond {
			if pace = "without a pause"; !r.isUnpaused() || s.Now-r.first < backOffGrace {
				return
			}
		}
		j.report(s, result.Violation{
			Identity: result.Identity{Resource: r.request.FullResource() + r.request.Path, Trigger: r.trigger},
			Process:  r.request.Process, Namespace: r.request.Namespace,
			Message: fmt.Sprintf("%s repeats a failing request %s, %s into %s",
				r.request.Process, pace, rounded(s.Now-r.causeSince), r.cause),
			Evidence:    []string{fmt.Sprintf("%s, %d times in %s", r.request.Action(), len(r.lastSecond), rounded(s.Now-r.lastSecond[0]))},
			LikelyCause: "the retry has no back-off, or resets it on every attempt.",
		})
	})
}

// notesOnSteadyRetries describes the retries that kept within hot-loop's limit and yet did not back off.
// A history cannot tell a short fixed pause, which is allowed, from a hot loop that was slowed down.
func notesOnSteadyRetries(h *history.History) []string {
	var steady []*retryLoop
	replayRetries(h, func(s *model.State, r *retryLoop) {
		if s.Now-r.first >= backOffGrace && len(r.lastSecond) >= notedFailuresPerSecond && !slices.Contains(steady, r) {
			steady = append(steady, r)
		}
	})
	var notes []string
	for _, r := range steady {
		if r.peak <= maxFailuresPerSecond && !r.isUnpaused() && len(notes) < maxEvidence {
			notes = append(notes, fmt.Sprintf(
				"%s kept repeating %s %d times a second under %s: %s allows %d, but a busy machine or a rate limit may be hiding a faster loop",
				r.request.Process, r.request.Action(), r.peak, r.cause, HotLoop, maxFailuresPerSecond))
		}
	}
	return notes
}

// replayRetries calls failed for each failure whose cause is at least backOffGrace old. The causes are injected faults,
// and the API server's refusals in a Terminating namespace.
func replayRetries(h *history.History, failed func(*model.State, *retryLoop)) {
	all, sentAt := map[string]*retryLoop{}, map[int64]time.Duration{}
	count := func(s *model.State, request *history.Request, cause, kind string, since time.Duration) {
		if request == nil {
			return
		}
		key := fmt.Sprint(request.Process, "|", request.Namespace, "|", request.Action(), "|", request.Selector, "|", cause, "|", since)
		r := all[key]
		if r == nil {
			r = &retryLoop{request: request, cause: cause, trigger: triggerOf("failed "+readOrWrite(request), kind), causeSince: since, first: s.Now}
			all[key] = r
		}
		r.pausedFor(sentAt[request.ID] - r.failedAt)
		if r.failedAt = s.Now; s.Now-since < backOffGrace {
			return
		}
		r.lastSecond = append(r.lastSecond, s.Now)
		for r.lastSecond[0] <= s.Now-time.Second {
			r.lastSecond = r.lastSecond[1:]
		}
		r.peak = max(r.peak, len(r.lastSecond))
		failed(s, r)
	}
	model.Replay(h, func(s *model.State, e history.Event) {
		if e.Request != nil {
			sentAt[e.Request.ID] = s.Now
		}
		if e.Fault != nil && e.Fault.Phase == history.Hit {
			if fault := s.Fault(e.Fault.Name); fault.Hits > 0 && fault.Fails {
				count(s, s.Request(e.Fault.Request), "fault "+fault.Name, "fault", fault.FirstHit)
			}
		}
		if r := refusedWhileTerminating(s, e); r != nil {
			t, _ := s.Tenant(r.Namespace)
			count(s, r, "the deletion of "+r.Namespace, "terminating namespace", t.DeletingSince)
		}
	})
}
