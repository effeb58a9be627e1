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
	requestsShown = 3
	answersShown  = 6
)

// failedRequest is what became of one request and its retries, from when it was first held, cut or refused.
type failedRequest struct {
	request *history.Request
	fault   string
	// answers are such as "held", "500" and "200".
	answers []repeatedAnswer
	// stillFails means that it has not got through since.
	stillFails bool
	// failures counts the failed attempts since it last got through.
	failures int
	at       time.Duration
	// isRefused means that the latest failure was the API server's own, and refusal is its message, if it gave one.
	isRefused bool
	refusal   string
}

type repeatedAnswer struct {
	text  string
	times int
}

// failedRequests collects them during a replay, by retryKey.
type failedRequests map[[5]string]*failedRequest

func (fs failedRequests) see(s *model.State, e history.Event) {
	switch {
	case e.Fault != nil && e.Fault.Phase == history.Hit:
		if r, fault := s.Request(e.Fault.Request), s.Fault(e.Fault.Name); r != nil {
			fs.hit(s, r, fault)
		}
	case e.Response != nil:
		if r := s.Request(e.Response.Request); r != nil {
			fs.answer(s, r, e.Response)
		}
	case e.Tenant != nil && e.Tenant.Change == history.Joined:
		if t, _ := s.Tenant(e.Tenant.Namespace); t.Former {
			maps.DeleteFunc(fs, func(_ [5]string, f *failedRequest) bool { return f.request.Namespace == e.Tenant.Namespace })
		}
	}
}

// retryKey is the same for a request and its retries. A watch may retry a list of the same things, and an update a
// create.
func retryKey(r *history.Request) [5]string {
	return [5]string{history.ProcessOf(r.Process), fmt.Sprint(r.IsRead(), r.IsDelete()), r.FullResource() + r.Path, r.Namespace, r.Name + r.Selector}
}

func (fs failedRequests) of(r *history.Request) *failedRequest {
	key := retryKey(r)
	if fs[key] == nil {
		fs[key] = &failedRequest{}
	}
	fs[key].request = r
	return fs[key]
}

func (fs failedRequests) hit(s *model.State, r *history.Request, fault model.FaultState) {
	if r.Resource == "events" {
		return
	}
	f := fs.of(r)
	f.fault, f.stillFails, f.isRefused, f.at = fault.Name, !fault.Stalls(), false, s.Now
	switch {
	case fault.Kills:
		f.note("killed")
		f.stillFails = false
	case fault.Cuts && r.IsWatch():
		f.note("cut")
	case fault.Holds || fault.Silences:
		f.note("held")
	}
}

func (fs failedRequests) answer(s *model.State, r *history.Request, response *history.Response) {
	isOrdinary := response.Status/100 == 2 || slices.Contains([]int{http.StatusSwitchingProtocols, http.StatusNotFound, http.StatusConflict}, response.Status)
	failed := response.Injected || !isOrdinary
	if known := fs[retryKey(r)]; r.Resource == "events" || !failed && (known == nil || !known.stillFails) {
		return
	}
	f := fs.of(r)
	f.stillFails, f.at = failed && response.Lost == 0, s.Now
	if f.failures++; !f.stillFails {
		f.failures = 0
	}
	if f.isRefused = f.stillFails && !response.Injected && response.Status != 0; f.isRefused {
		f.refusal = response.Refusal
	}
	f.note(response.Describe())
}

func (f *failedRequest) note(answer string) {
	if n := len(f.answers); n == 0 || f.answers[n-1].text != answer {
		f.answers = append(f.answers, repeatedAnswer{text: answer})
	}
	f.answers[len(f.answers)-1].times++
}

// about returns the requests that a fault hit or that still fail. An empty namespace or process matches all. Those that
// still fail come first, and among them the ones that a fault hit, writes before reads. Within each group the latest is
// first.
func (fs failedRequests) about(s *model.State, namespace, process string) []*failedRequest {
	found := slices.DeleteFunc(slices.Collect(maps.Values(fs)), func(f *failedRequest) bool {
		return !f.stillFails && f.fault == "" || namespace != "" && !s.Concerns(f.request, namespace) ||
			process != "" && history.ProcessOf(f.request.Process) != process
	})
	rank := func(f *failedRequest) int {
		return slices.Index([]bool{f.stillFails && f.fault != "" && f.request.IsWork(), f.stillFails && f.fault != "", f.stillFails, true}, true)
	}
	slices.SortFunc(found, func(a, b *failedRequest) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.at, a.at), cmp.Compare(a.request.ID, b.request.ID))
	})
	return found
}

func describeRequests(found []*failedRequest) (lines []string) {
	for _, f := range found[:min(len(found), requestsShown)] {
		lines = append(lines, f.String())
	}
	if rest := len(found) - len(lines); rest > 0 {
		first, refusal, _ := strings.Cut(lines[len(lines)-1], "\n")
		lines[len(lines)-1] = strings.TrimSpace(fmt.Sprintf("%s; and %d more requests\n%s", first, rest, refusal))
	}
	return lines
}

func (f *failedRequest) String() string {
	var answers []string
	if len(f.answers) > answersShown {
		answers = []string{"…"}
	}
	for _, a := range f.answers[max(0, len(f.answers)-answersShown):] {
		answers = append(answers, strings.TrimSuffix(fmt.Sprintf("%s x%d", a.text, a.times), " x1"))
	}
	if f.stillFails {
		answers = append(answers, "and no success since")
	}
	text := f.request.Process + ": " + f.request.Describe()
	if f.fault != "" {
		text += " under fault " + f.fault
	}
	text = strings.TrimSuffix(text+": "+strings.Join(answers, ", "), ": ")
	if f.isRefused && f.refusal != "" {
		text += "\n  the API server said: " + f.refusal
	}
	return text
}

// addRequests adds to each violation the requests that had failed before it. The violations must be in order of time.
func addRequests(h *history.History, violations []result.Violation) {
	if len(violations) == 0 {
		return
	}
	seen := failedRequests{}
	model.ReplayWithTeardown(h, func(s *model.State, e history.Event) {
		for ; len(violations) > 0 && violations[0].AtSeconds <= s.Now.Seconds(); violations = violations[1:] {
			v := &violations[0]
			namespace := v.Namespace
			if v.Check == BystanderBlocked {
				namespace = ""
			}
			v.Requests = describeRequests(seen.about(s, namespace, v.Process))
		}
		seen.see(s, e)
	})
}
