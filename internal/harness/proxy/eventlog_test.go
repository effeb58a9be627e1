package proxy_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// eventLog collects what a proxy records.
type eventLog struct {
	mu     sync.Mutex
	events []history.Event
}

func (l *eventLog) record(e history.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, e)
}

func (l *eventLog) all() []history.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.events)
}

func (l *eventLog) requests() (found []history.Request) {
	for _, e := range l.all() {
		if e.Request != nil {
			found = append(found, *e.Request)
		}
	}
	return found
}

// responses leaves out which request each answers.
func (l *eventLog) responses() (found []history.Response) {
	for _, e := range l.all() {
		if e.Response != nil {
			response := *e.Response
			response.Request = 0
			found = append(found, response)
		}
	}
	return found
}

// lists counts the subject's lists, streaming or not.
func (l *eventLog) lists() (n int) {
	for _, r := range l.requests() {
		if r.Process == subject && (r.Verb == "list" || r.StreamingList) {
			n++
		}
	}
	return n
}

func (l *eventLog) openWatches() (n int) {
	for _, e := range l.all() {
		if e.Request != nil && e.Request.IsWatch() {
			n++
		} else if e.Closed != nil {
			n--
		}
	}
	return n
}

func (l *eventLog) life(fault string) string {
	var phases []string
	for _, e := range l.all() {
		if e.Fault != nil && e.Fault.Name == fault {
			phases = append(phases, string(e.Fault.Phase))
		}
	}
	return strings.Join(phases, " ")
}

// brokenRules checks a closed proxy's ledger against what the history package promises.
func (l *eventLog) brokenRules() (broken []string) {
	requests := map[int64]*history.Request{}
	answered, open, armed := map[int64]bool{}, map[int64]bool{}, map[string]bool{}
	for i, e := range l.all() {
		var ok bool
		switch {
		case e.Request != nil:
			id := e.Request.ID
			ok = id > 0 && requests[id] == nil
			requests[id] = e.Request
			if e.Request.IsWatch() {
				open[id] = true
			}
		case e.Response != nil:
			id := e.Response.Request
			ok = requests[id] != nil && !answered[id] && open[id] == requests[id].IsWatch()
			answered[id] = true
		case e.Abandoned != nil:
			id := e.Abandoned.Request
			ok = requests[id] != nil && !requests[id].IsWatch() && !answered[id]
			answered[id] = true
		case e.Closed != nil:
			ok = open[e.Closed.Request]
			delete(open, e.Closed.Request)
		case e.Fault.Phase == history.Armed:
			ok = !armed[e.Fault.Name] && e.Fault.Effect != ""
			armed[e.Fault.Name] = true
		case e.Fault.Phase == history.Hit:
			id := e.Fault.Request
			ok = armed[e.Fault.Name] && requests[id] != nil && (open[id] || !requests[id].IsWatch() && !answered[id])
		case e.Fault.Phase == history.Ended:
			ok = armed[e.Fault.Name]
			delete(armed, e.Fault.Name)
		}
		if !ok {
			broken = append(broken, fmt.Sprintf("event %d is out of place: %+v %+v %+v %+v", i, e.Request, e.Response, e.Closed, e.Fault))
		}
	}
	for id, r := range requests {
		if !r.IsWatch() && !answered[id] {
			broken = append(broken, fmt.Sprintf("neither answered nor abandoned: %+v", r))
		}
	}
	if len(open) > 0 || len(armed) > 0 {
		broken = append(broken, fmt.Sprintf("never closed: %v; never ended: %v", open, armed))
	}
	return broken
}
