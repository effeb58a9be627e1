package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// watchLeak: no watch on a namespace outlives its membership by the release deadline.
func watchLeak(h *history.History) []result.Violation {
	var found findings
	suspects := map[string]bool{}
	h.Replay(func(s *history.State, e history.Event) {
		for _, namespace := range slices.Sorted(maps.Keys(suspects)) {
			overdue := s.OverdueWatches(namespace)
			reportOverdue(&found, s, namespace, overdue)
			if t, _ := s.Tenant(namespace); !t.Former || len(overdue) == len(s.WatchesOn(namespace)) {
				delete(suspects, namespace)
			}
		}
		switch {
		case e.Tenant != nil:
			suspects[e.Tenant.Namespace] = true
		case e.Request != nil && e.Request.IsWatch():
			suspects[e.Request.Namespace] = true
		}
	})
	return found.violations
}

func reportOverdue(found *findings, s *history.State, namespace string, overdue []history.Watch) {
	byProcess := map[string][]history.Watch{}
	for _, w := range overdue {
		byProcess[w.Process] = append(byProcess[w.Process], w)
	}
	t, _ := s.Tenant(namespace)
	for _, process := range slices.Sorted(maps.Keys(byProcess)) {
		found.add(s, "", result.Violation{
			Check: result.WatchLeak, Process: process, Namespace: namespace,
			Message:     fmt.Sprintf("%s still watches %s %s after it left", process, namespace, brief(s.Now-t.LeftAt)),
			Evidence:    listWatches(byProcess[process]),
			LikelyCause: "informers started on the process's context, not the tenant's, or the removal was missed.",
		})
	}
}

func listWatches(watches []history.Watch) []string {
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

// duplicateWatch: identical open watches do not multiply beyond the subject's own fault-free number.
func duplicateWatch(h *history.History) []result.Violation {
	var found findings
	h.Replay(func(s *history.State, e history.Event) {
		if e.Sample == nil || !e.Sample.Settled {
			return
		}
		for _, group := range multipliedWatches(s, h.FaultFreeWatches, e.Sample) {
			w, where := group[0], "cluster-wide"
			if w.Namespace != "" {
				where = "in " + w.Namespace
			}
			found.add(s, "", result.Violation{
				Check: result.DuplicateWatch, Process: w.Process, Namespace: w.Namespace,
				Message: fmt.Sprintf("%s holds %d identical watches on %s %s, and %d without faults or churn",
					w.Process, len(group), w.GroupResource(), where, h.FaultFreeWatches[s.WatchShape(w.Request)]),
				Evidence:    listWatches(group),
				LikelyCause: "each reconnect or re-add starts a watch without ending the one before.",
			})
		}
	})
	return found.violations
}

// unknownShapeAllowance covers watches that no fault-free run showed: two standing ones on a path are ordinary.
const unknownShapeAllowance = 2

func multipliedWatches(s *history.State, faultFree map[string]int, sample *history.Sample) [][]history.Watch {
	if !s.Perturbed() {
		return nil
	}
	return slices.DeleteFunc(s.IdenticalWatches(sample.Process), func(group []history.Watch) bool {
		allowed, known := faultFree[s.WatchShape(group[0].Request)]
		if !known {
			allowed = unknownShapeAllowance
		}
		// The fault-free number is for one tenant with one round of work. A subject may hold as many again for each more.
		load := sample.Load
		if t, made := s.Tenant(group[0].Namespace); made {
			return t.Former || len(group) <= allowed*(1+max(0, load.Objects-load.Members))
		}
		return len(group) <= allowed*max(1, load.Members, load.Objects)
	})
}

// FaultFreeWatches returns the most identical watches that were open at once in a run without faults, by shape.
func FaultFreeWatches(h *history.History) map[string]int {
	most := map[string]int{}
	var grown string
	h.Replay(func(s *history.State, e history.Event) {
		if grown != "" {
			for _, group := range s.IdenticalWatches(grown) {
				shape := s.WatchShape(group[0].Request)
				most[shape] = max(most[shape], len(group))
			}
		}
		grown = ""
		if e.Response != nil {
			if r := s.Request(e.Response.Request); r != nil && r.IsWatch() {
				grown = r.Process
			}
		}
	})
	return most
}
