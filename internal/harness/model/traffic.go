package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// statusOK stands in for http.StatusOK, since the model imports no client.
const statusOK = 200

// Watch is an open watch.
type Watch struct {
	*history.Request
	OpenedAt time.Duration
	OpenedIn history.Step
	// Established is set once the API server has accepted it.
	Established bool
}

func (s *State) applyRequest(r *history.Request) {
	s.lastRequest = max(s.lastRequest, r.ID)
	if s.isHelper(r.Process) {
		helper := s.process(r.Process)
		helper.Watching = helper.Watching || r.IsWatch()
		return
	}
	s.requests[r.ID] = r
	s.followLocks(r)
	if r.IsWatch() {
		if s.watches[r.Namespace] == nil {
			s.watches[r.Namespace] = map[int64]*Watch{}
		}
		s.watches[r.Namespace][r.ID] = &Watch{Request: r, OpenedAt: s.Now, OpenedIn: s.Step}
	}
	if s.AboutFormerTenant(r) {
		t := s.tenants[r.Namespace]
		t.lastRequestAt = s.Now
		t.lag = max(t.lag, s.Now-max(t.touchedAt, s.retries.recovered[""].at, s.retries.recovered[r.Namespace].at))
	}
}

func (s *State) applyResponse(response *history.Response) {
	r := s.requests[response.Request]
	if r == nil {
		return
	}
	s.followAnswer(r, response)
	s.process(r.Process).answered(r, response)
	if !r.IsWatch() {
		delete(s.requests, r.ID)
	}
	if response.Injected {
		s.awaitRetry(r, "")
		return
	}
	if !r.IsRead() {
		delete(s.refusedWrites, targetOf(r))
	}
	if !s.isStalled(r) {
		s.recover(activityOf(r))
	}
	if r.IsWatch() && response.Status == statusOK {
		s.watches[r.Namespace][r.ID].Established = true
		s.process(r.Process).Watching = true
	}
}

func (s *State) applyClosed(closed *history.Closed) {
	r := s.requests[closed.Request]
	if r == nil {
		return
	}
	w := s.watches[r.Namespace][r.ID]
	s.followEnd(r, w != nil && w.Established)
	delete(s.requests, r.ID)
	delete(s.watches[r.Namespace], r.ID)
	if len(s.watches[r.Namespace]) == 0 {
		delete(s.watches, r.Namespace)
	}
}

// AboutFormerTenant reports whether the request concerns a namespace that has left. Events are exempt:
// recorders send them late, and saying goodbye is no work for the tenant.
func (s *State) AboutFormerTenant(r *history.Request) bool {
	t := s.tenants[r.Namespace]
	return t != nil && t.Former && (r.Resource != "events" || r.IsRead())
}

// WatchesOn returns the open watches on a namespace, oldest first.
func (s *State) WatchesOn(namespace string) []Watch {
	var watches []Watch
	for _, w := range s.watches[namespace] {
		watches = append(watches, *w)
	}
	slices.SortFunc(watches, func(a, b Watch) int { return cmp.Compare(a.ID, b.ID) })
	return watches
}

// IdenticalWatches groups the established watches of a process that ask for the same thing.
func (s *State) IdenticalWatches(process string) [][]Watch {
	groups := map[string][]Watch{}
	for namespace := range s.watches {
		for _, w := range s.WatchesOn(namespace) {
			if w.Process == process && w.Established {
				key := namespace + " " + s.WatchShape(w.Request)
				groups[key] = append(groups[key], w)
			}
		}
	}
	var sorted [][]Watch
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		sorted = append(sorted, groups[key])
	}
	return sorted
}

// WatchShape describes a watch without its tenant and replica, so that one's watches can stand for another's.
func (s *State) WatchShape(r *history.Request) string {
	namespace, selector := r.Namespace, r.Selector
	if s.scope(namespace) != "" {
		namespace, selector = "$(NAMESPACE)", strings.ReplaceAll(selector, namespace, "$(NAMESPACE)")
	}
	return strings.Join([]string{history.ProcessOf(r.Process), r.GroupResource(), namespace, r.Name, selector}, "|")
}

// MostIdenticalWatches returns the most identical watches that were open at once, by shape.
func MostIdenticalWatches(h *history.History) map[string]int {
	most := map[string]int{}
	var grown string
	Replay(h, func(s *State, e history.Event) {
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
