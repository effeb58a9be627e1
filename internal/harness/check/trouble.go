package check

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	troublesShown = 3
	answersShown  = 6
)

// trouble is what became of one request and its retries, from when it was first held, cut or refused.
type trouble struct {
	request *history.Request
	fault   string
	// answers are such as "held", "500" and "200".
	answers []repeated
	// isOpen means that it has not got through since.
	isOpen bool
	// failures counts the failed attempts since it last got through.
	failures int
	at       time.Duration
}

type repeated struct {
	text  string
	times int
}

// troubles follows a replay. A list and a watch of the same things are one request, and so are a create and an update.
type troubles map[[5]string]*trouble

func (ts troubles) see(s *model.State, e history.Event) {
	switch {
	case e.Fault != nil && e.Fault.Phase == history.Hit:
		if r, fault := s.Request(e.Fault.Request), s.Fault(e.Fault.Name); r != nil {
			ts.hit(s, r, fault)
		}
	case e.Response != nil:
		if r := s.Request(e.Response.Request); r != nil {
			ts.answer(s, r, e.Response)
		}
	case e.Tenant != nil && e.Tenant.Change == history.Joined:
		if t, _ := s.Tenant(e.Tenant.Namespace); t.Former {
			maps.DeleteFunc(ts, func(_ [5]string, t *trouble) bool { return t.request.Namespace == e.Tenant.Namespace })
		}
	}
}

func troubleKey(r *history.Request) [5]string {
	return [5]string{history.ProcessOf(r.Process), fmt.Sprint(r.IsRead(), r.IsDelete()), r.FullResource() + r.Path, r.Namespace, r.Name + r.Selector}
}

func (ts troubles) of(r *history.Request) *trouble {
	key := troubleKey(r)
	if ts[key] == nil {
		ts[key] = &trouble{}
	}
	ts[key].request = r
	return ts[key]
}

func (ts troubles) hit(s *model.State, r *history.Request, fault model.FaultState) {
	if r.Resource == "events" {
		return
	}
	t := ts.of(r)
	t.fault, t.isOpen, t.at = fault.Name, !fault.Stalls(), s.Now
	switch {
	case fault.Kills:
		t.note("killed")
		t.isOpen = false
	case fault.Cuts && r.IsWatch():
		t.note("cut")
	case fault.Holds || fault.Silences:
		t.note("held")
	}
}

func (ts troubles) answer(s *model.State, r *history.Request, response *history.Response) {
	isOrdinary := response.Status/100 == 2 || slices.Contains([]int{http.StatusSwitchingProtocols, http.StatusNotFound, http.StatusConflict}, response.Status)
	failed := response.Injected || !isOrdinary
	if known := ts[troubleKey(r)]; r.Resource == "events" || !failed && (known == nil || !known.isOpen) {
		return
	}
	t := ts.of(r)
	t.isOpen, t.at = failed && response.Lost == 0, s.Now
	if t.failures++; !t.isOpen {
		t.failures = 0
	}
	t.note(response.Describe())
}

func (t *trouble) note(answer string) {
	if n := len(t.answers); n == 0 || t.answers[n-1].text != answer {
		t.answers = append(t.answers, repeated{text: answer})
	}
	t.answers[len(t.answers)-1].times++
}

// about returns those that a fault hit or that are still open, for the tenant or for all. The open ones come first,
// then writes, then the latest.
func (ts troubles) about(s *model.State, namespace, process string) []*trouble {
	found := slices.DeleteFunc(slices.Collect(maps.Values(ts)), func(t *trouble) bool {
		return !t.isOpen && t.fault == "" || namespace != "" && !s.Concerns(t.request, namespace) ||
			process != "" && history.ProcessOf(t.request.Process) != process
	})
	rank := func(t *trouble) int {
		return slices.Index([]bool{t.isOpen && t.fault != "" && t.request.IsWork(), t.isOpen && t.fault != "", t.isOpen, true}, true)
	}
	slices.SortFunc(found, func(a, b *trouble) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.at, a.at), cmp.Compare(a.request.ID, b.request.ID))
	})
	return found
}

func describeTroubles(found []*trouble) (lines []string) {
	for _, t := range found[:min(len(found), troublesShown)] {
		lines = append(lines, t.String())
	}
	if rest := len(found) - len(lines); rest > 0 {
		lines[len(lines)-1] += fmt.Sprintf("; and %d more requests", rest)
	}
	return lines
}

func (t *trouble) String() string {
	var answers []string
	if len(t.answers) > answersShown {
		answers = []string{"…"}
	}
	for _, a := range t.answers[max(0, len(t.answers)-answersShown):] {
		answers = append(answers, strings.TrimSuffix(fmt.Sprintf("%s x%d", a.text, a.times), " x1"))
	}
	if t.isOpen {
		answers = append(answers, "and no success since")
	}
	text := t.request.Process + ": " + t.request.Describe()
	if t.fault != "" {
		text += " under fault " + t.fault
	}
	return strings.TrimSuffix(text+": "+strings.Join(answers, ", "), ": ")
}

// addRequests gives each of the violations, which are in order of time, the troubles that came before it.
func addRequests(h *history.History, violations []result.Violation) {
	if len(violations) == 0 {
		return
	}
	seen := troubles{}
	model.ReplayWithTeardown(h, func(s *model.State, e history.Event) {
		for ; len(violations) > 0 && violations[0].AtSeconds <= s.Now.Seconds(); violations = violations[1:] {
			v := &violations[0]
			namespace := v.Namespace
			if v.Check == BystanderBlocked {
				namespace = ""
			}
			v.Requests = describeTroubles(seen.about(s, namespace, v.Process))
		}
		seen.see(s, e)
	})
}
