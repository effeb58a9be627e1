package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	// ShortestIdle is how long a member must be left alone before the writes about it are judged.
	ShortestIdle = 2 * time.Second
	// It is a loop if a process makes loopWrites in the last loopWindow of the idle time, to objects that each get at
	// least repeatedWrites.
	loopWindow     = 4 * time.Second
	loopWrites     = 10
	repeatedWrites = 3
)

// WriteLoop is violated when writes about a member go on while nothing changes.
const WriteLoop = "write-loop"

var writeLoopHelp = help{
	promise: "While nothing changes, writes about a member stop or stay rare.",
	judged: []string{
		fmt.Sprintf("The harness counts writes while a kept step leaves the member idle. The step needs a \"for\" of %v or more and "+
			"must be outside parallel. It counts from %v after the last fault or restart.", ShortestIdle, ShortestIdle),
		fmt.Sprintf("If one object gets %v writes in %v, the step goes on for timeouts.released, and for at least %v.",
			repeatedWrites, ShortestIdle, ShortestIdle+loopWindow),
		fmt.Sprintf("It is then a violation if a process made %v or more writes in the last %v, to objects that each got at least %v. "+
			"Fewer only get a note.", loopWrites, loopWindow, repeatedWrites),
		"Writes count if they are in the member's namespace or in no tenant's. The creates of one resource count as " +
			"writes to one object.",
	},
	excused: []string{
		"Writes of Leases and Events, and dry runs.",
	},
	checkedWhen: fmt.Sprintf("A kept step left a member idle for %v without faults, in a silence that counts.", ShortestIdle),
	findings:    "Resource, and whether it is a fight with a stranger.",
	cannotSee: []string{
		"A slower loop.",
	},
	fix:   "Write only when something differs, and keep the current time out of what is compared.",
	rules: []section{silenceRule, pausesRule},
}

func (registry) WriteLoop() Check {
	whyNotChecked := fmt.Sprintf("no member was left idle for %s, without faults", ShortestIdle)
	return Check{ID: WriteLoop, help: writeLoopHelp, whyNotChecked: whyNotChecked, judge: judgeIdleWrites, waitUntil: func(w *Wait, reading history.Event) time.Duration {
		if o := reading.Outcome; o != nil && o.Of == history.Idled {
			if idle := idleFor(w.state, o); idle >= ShortestIdle && idle < idleDeadline(w.history) && len(rewrites(w.history, w.state, o, ShortestIdle)) > 0 {
				return w.state.Now - idle + idleDeadline(w.history)
			}
		}
		return 0
	}}
}

func idleDeadline(h *history.History) time.Duration {
	return max(h.Limits.Released, ShortestIdle+loopWindow)
}

func idleFor(s *model.State, o *history.Outcome) time.Duration {
	return min(o.Waited, s.Now-s.CalmSince())
}

func judgeIdleWrites(h *history.History, j *judgement) {
	j.markCheckedIf(hasValidSilence(h, history.Idled, ShortestIdle) && hasIdled(h))
	eachOutcome(h, func(s *model.State, o *history.Outcome, past *triggerLog) {
		if idleFor(s, o) < idleDeadline(h) {
			return
		}
		byProcess := groupBy(rewrites(h, s, o, loopWindow), func(w rewrite) string { return w.Process })
		for _, process := range slices.Sorted(maps.Keys(byProcess)) {
			total := 0
			for _, w := range byProcess[process] {
				total += w.count
			}
			message := fmt.Sprintf("%s keeps writing while %s is idle: %d times in the last %s", process, o.Namespace, total, loopWindow)
			if total < loopWrites {
				j.note(fmt.Sprintf("%s, and %s allows %d", message, WriteLoop, loopWrites-1))
				continue
			}
			byResource := groupBy(byProcess[process], func(w rewrite) string { return w.GroupResource() })
			for _, resource := range slices.Sorted(maps.Keys(byResource)) {
				v := result.Violation{
					Process: process, Namespace: o.Namespace, Identity: result.Identity{Resource: resource}, Message: message,
				}
				if past.foughtOver[resource] {
					v.Identity.Trigger, v.LikelyCause = "stranger", "it replaces labels, annotations or a list where it should merge, and the other controller puts its own back."
				}
				for _, w := range byResource[resource] {
					v.Evidence = append(v.Evidence, fmt.Sprintf("%s, %d times", w.Action(), w.count))
				}
				j.report(s, v)
			}
		}
	}, history.Idled)
}

func hasIdled(h *history.History) (found bool) {
	eachOutcome(h, func(s *model.State, o *history.Outcome, _ *triggerLog) {
		found = found || idleFor(s, o) >= ShortestIdle
	}, history.Idled)
	return found
}

// rewrite counts the writes to one object. It embeds the first of them.
type rewrite struct {
	*history.Request
	count int
}

// rewrites returns the objects that were written again and again, in the window that ends now.
func rewrites(h *history.History, s *model.State, o *history.Outcome, window time.Duration) (found []rewrite) {
	from, _ := slices.BinarySearchFunc(h.Events, s.Now-window, func(e history.Event, at time.Duration) int { return cmp.Compare(e.At, at) })
	index := map[[4]string]int{}
	for _, e := range h.Events[from:] {
		if e.At > s.Now {
			break
		}
		// A command in a Pod may only be a poll.
		if r := e.Request; r != nil && r.IsWork() && r.Subresource != "exec" && !h.IsHelper(r.Process) && s.Concerns(r, o.Namespace) {
			key := [4]string{r.Process, r.GroupResource(), r.Namespace, r.Name}
			if r.Verb == "create" {
				// A loop may make a new name each time.
				key[3] = ""
			}
			if _, known := index[key]; !known {
				index[key], found = len(found), append(found, rewrite{Request: r})
			}
			found[index[key]].count++
		}
	}
	return slices.DeleteFunc(found, func(w rewrite) bool { return w.count < repeatedWrites })
}
