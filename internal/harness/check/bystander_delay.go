package check

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	// slowerBy is how many times longer than without the trouble a bystander must wait for that to count.
	slowerBy = 3
	// repeatsAhead is how many retries must have gone before the bystanders' work in all.
	repeatsAhead = 12
)

// waitTimes sums up how one tenant's work was waited for.
type waitTimes struct {
	count int
	total time.Duration
	// repeats counts the refused requests of other tenants that the subject sent again while work of this one was untouched.
	repeats int
	// problem and trigger are as problemOfAnother returns them.
	problem, trigger string
	// last has the step and the time at which the last wait ended.
	last *model.State
}

func (w *waitTimes) mean() time.Duration { return w.total / time.Duration(max(w.count, 1)) }

// isUsuallyBehindRetries asks for one repeat to each wait, since parallel workers overtake each other now and then.
func (w *waitTimes) isUsuallyBehindRetries() bool { return w.repeats >= w.count }

// waitsIn returns the waits of each tenant, for fresh work and for earlier work. With onlyBystanders it leaves out those
// during which no other tenant was in trouble.
func waitsIn(h *history.History, onlyBystanders bool) map[string]*waitTimes {
	all := map[string]*waitTimes{}
	// refusedSince has an entry for each bystander whose work is untouched, with the requests that were refused meanwhile.
	refusedSince := map[string]map[[5]string]bool{}
	model.ReplayObligations(h, func(s *model.State, e history.Event) {
		switch {
		case e.Expect != nil && e.Expect.That == history.ResultsDone && !e.Expect.Witness:
			if all[e.Expect.Namespace] == nil {
				all[e.Expect.Namespace] = &waitTimes{}
			}
			if _, _, isBystander := problemOfAnother(s, e.Expect.Namespace); isBystander {
				refusedSince[e.Expect.Namespace] = map[[5]string]bool{}
			}
		case e.Request != nil && e.Request.IsWork():
			delete(refusedSince, e.Request.Namespace)
		case e.Response != nil && (e.Response.Injected || refusedWhileTerminating(s, e) != nil) && s.Request(e.Response.Request) != nil:
			key := retryKey(s.Request(e.Response.Request))
			for namespace, refused := range refusedSince {
				if refused[key] {
					all[namespace].repeats++
				}
				refused[key] = true
			}
		}
	}, func(s *model.State, o model.Obligation) {
		if o.Must != model.Appear || all[o.Namespace] == nil {
			return
		}
		if !slices.ContainsFunc(s.Ledger.Open(o.Namespace), func(open model.Obligation) bool { return open.Must == model.Appear }) {
			delete(refusedSince, o.Namespace)
		}
		// Unusual inputs are work too, which is rightly done first.
		if problem, trigger, isBystander := problemOfAnother(s, o.Namespace); o.Status == model.Met && (isBystander && trigger != unusualInput || !onlyBystanders) {
			w := all[o.Namespace]
			w.last = &model.State{Now: s.Now, Step: s.Step}
			w.count, w.total, w.problem, w.trigger = w.count+1, w.total+o.Waited, problem, trigger
		}
	})
	maps.DeleteFunc(all, func(_ string, w *waitTimes) bool { return w.count == 0 })
	return all
}

// MeanWaits returns how long each tenant's work took on average.
func MeanWaits(h *history.History) map[string]time.Duration {
	means := map[string]time.Duration{}
	all := waitsIn(h, false)
	for namespace, w := range all {
		means[namespace] = w.mean()
	}
	return means
}

// SeemsToDelayBystanders reports whether a run without the trouble is worth making. usual is how long work takes.
func SeemsToDelayBystanders(h *history.History, usual time.Duration) bool {
	all := waitsIn(h, true)
	repeats, isSlow := 0, false
	for _, w := range all {
		repeats, isSlow = repeats+w.repeats, isSlow || w.mean() > max(slowerBy*usual, usual+h.Limits.Quiet)
	}
	return isSlow || repeats >= repeatsAhead
}

func judgeDelays(h *history.History, j *judgement) {
	if h.FaultFreeWaits == nil {
		return
	}
	all := waitsIn(h, true)
	maps.DeleteFunc(all, func(namespace string, w *waitTimes) bool {
		calm, isKnown := h.FaultFreeWaits[namespace]
		return !isKnown || w.mean() < slowerBy*calm
	})
	repeats := 0
	for _, w := range all {
		if w.isUsuallyBehindRetries() {
			repeats += w.repeats
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(all)) {
		w, calm := all[namespace], h.FaultFreeWaits[namespace]
		message := fmt.Sprintf("%s waited %s for its work on average while %s, and %s without that", namespace, rounded(w.mean()), w.problem, rounded(calm))
		if repeats >= repeatsAhead && w.isUsuallyBehindRetries() {
			j.report(w.last, result.Violation{
				Namespace: namespace, Identity: result.Identity{Trigger: triggerOf("delay", w.trigger)}, Message: message,
				Evidence:    []string{fmt.Sprintf("%d refused requests of other tenants were repeated before its work was begun", w.repeats)},
				LikelyCause: "a loop over the tenants ends at the first error, or retries in place.",
			})
		} else if w.mean() > calm+h.Limits.Quiet {
			j.note(message)
		}
	}
}
