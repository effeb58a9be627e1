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

// WatchLeak is violated when a watch on a namespace outlives its membership by the release deadline.
const WatchLeak = "watch-leak"

var watchLeakHelp = help{
	promise: "No watch on a namespace outlives its membership.",
	judged: []string{
		"It is a violation if a watch that is scoped to a former tenant is still open at the proxy after the release " +
			"deadline.",
		"Streams are counted, so HTTP/2 hides none. The evidence gives the step in which each watch was opened.",
	},
	excused: []string{
		"For a while, a watch that was opened after the release deadline began to run, since it may answer something " +
			"later than the leave. It gets the deadline of traffic-after-leave.",
	},
	checkedWhen: "A tenant that had watches of its own left. With cluster-wide informers, a tenant never has any.",
	findings:    "Resource that stays watched. A removal that ends no watch at all is one finding for each trigger.",
	cannotSee: []string{
		"Cluster-wide watches, or a tenant that returns before the deadline. duplicate-watch and goroutine-leak cover " +
			"those.",
	},
	fix:   "Run a tenant's informers on a context that removal cancels.",
	rules: []section{releaseDeadlineRule, triggerRule, pausesRule},
}

func (registry) WatchLeak() Check {
	return Check{ID: WatchLeak, help: watchLeakHelp, whyNotChecked: "no tenant that left had watches of its own", judge: judgeOpenWatches, waitUntil: awaitWatchesClosed}
}

func judgeOpenWatches(h *history.History, j *judgement) {
	// toCheck holds the namespaces that may have overdue watches. watchers maps a namespace to the last process that
	// watched it, unless that process has ended.
	toCheck, watchers := map[string]bool{}, map[string]string{}
	closed := newClosedWatches()
	replayWithTriggers(h, func(s *model.State, e history.Event, past *triggerLog) {
		for _, namespace := range slices.Sorted(maps.Keys(toCheck)) {
			t, _ := s.Tenant(namespace)
			overdue := s.OverdueWatches(namespace)
			reportOverdue(j, s, namespace, overdue, closed, past)
			if !t.Former {
				delete(toCheck, namespace)
			} else if len(overdue) == len(s.WatchesOn(namespace)) {
				j.markCheckedIf(watchers[namespace] != "")
				delete(toCheck, namespace)
			}
		}
		switch closed.see(s, e); {
		case e.Tenant != nil:
			toCheck[e.Tenant.Namespace] = true
		case e.Request != nil && e.Request.IsWatch():
			toCheck[e.Request.Namespace], watchers[e.Request.Namespace] = true, e.Request.Process
		case e.Process != nil && e.Process.EndsLife():
			maps.DeleteFunc(watchers, func(_, process string) bool { return process == e.Process.Name })
		}
	})
}

func awaitWatchesClosed(w *Wait, reading history.Event) time.Duration {
	o, s := reading.Outcome, w.state
	if o == nil || o.Of != history.WatchesClosed || len(s.WatchesOn(o.Namespace)) == 0 {
		return 0
	}
	if len(s.OverdueWatches(o.Namespace)) > 0 {
		return s.ReleaseDeadline(o.Namespace).At
	}
	return s.TrafficDeadline(o.Namespace)
}

func reportOverdue(j *judgement, s *model.State, namespace string, overdue []model.Watch, closed closedWatches, past *triggerLog) {
	byProcess := groupBy(overdue, func(w model.Watch) string { return w.Process })
	t, _ := s.Tenant(namespace)
	for _, process := range slices.Sorted(maps.Keys(byProcess)) {
		v := result.Violation{
			Process: process, Namespace: namespace, Identity: result.Identity{Resource: "all", Trigger: past.interruption()},
			Message:  fmt.Sprintf("%s still watches %s %s after it left", process, namespace, rounded(s.Now-t.LeftAt)),
			Evidence: listWatches(byProcess[process]), Owed: owedOnRelease(s, namespace, "its watches must end"),
			LikelyCause: "informers started on the process's context, not the tenant's, or the removal was missed.",
		}
		// Which watches a tenant had depends on how far the subject had got with it. So the resources are part of the
		// finding only if the removal ended some other watch.
		if !closed.closedAnyAfterLeave(namespace, process) {
			j.report(s, v)
			continue
		}
		byResource := groupBy(byProcess[process], func(w model.Watch) string { return w.GroupResource() })
		for _, resource := range slices.Sorted(maps.Keys(byResource)) {
			v.Identity, v.Evidence = result.Identity{Resource: resource}, listWatches(byResource[resource])
			v.LikelyCause = "the removal ends other watches, and not these."
			j.report(s, v)
		}
	}
}

func listWatches(watches []model.Watch) []string {
	width := 0
	for _, w := range watches {
		width = max(width, len(w.GroupResource()))
	}
	var lines []string
	alike := map[string]int{}
	for _, w := range watches {
		when := "at start"
		if w.OpenedIn.Number > 0 {
			when = fmt.Sprintf("at step %d (%s)", w.OpenedIn.Number, w.OpenedIn.Text)
		}
		line := fmt.Sprintf("%-*s  opened %s", width, w.GroupResource(), when)
		if alike[line]++; alike[line] == 1 {
			lines = append(lines, line)
		}
	}
	for i, line := range lines {
		if alike[line] > 1 {
			lines[i] = fmt.Sprintf("%s, %d times", line, alike[line])
		}
	}
	return lines
}
