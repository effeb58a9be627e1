package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

const (
	manager  = "manager"
	served   = 90 * time.Second
	released = 10 * time.Second
	quiet    = 500 * time.Millisecond
)

// script writes a history, on a clock that moves only when told to.
type script struct {
	history.History
	now      time.Duration
	requests int64
	steps    int
	works    []*work
}

func newScript() *script {
	s := &script{History: history.History{Limits: history.Limits{Served: served, Released: released, Quiet: quiet}}}
	s.process(history.Started, "")
	s.wait(time.Second)
	return s
}

func (s *script) add(e history.Event) {
	e.At = s.now
	s.Events = append(s.Events, e)
}

func (s *script) wait(d time.Duration) { s.now += d }

func (s *script) step(text string) {
	s.steps++
	s.add(history.Event{Step: &history.Step{Number: s.steps, Line: 10 + s.steps, Text: text}})
}

func (s *script) change(namespace string, change history.Change) {
	s.step(fmt.Sprint(change, " ", namespace))
	s.add(history.Event{Tenant: &history.Tenant{Namespace: namespace, Change: change}})
}

func (s *script) join(namespace string)  { s.change(namespace, history.Joined) }
func (s *script) leave(namespace string) { s.change(namespace, history.Left) }

func (s *script) due(namespace string, within time.Duration) {
	s.add(history.Event{Tenant: &history.Tenant{Namespace: namespace, Change: history.ReleaseDue, Within: within}})
}

func request(verb, resource, namespace string) history.Request {
	return history.Request{Process: manager, Verb: verb, Resource: resource, Namespace: namespace}
}

func (s *script) send(r history.Request) int64 {
	s.requests++
	r.ID = s.requests
	s.add(history.Event{Request: &r})
	return r.ID
}

func (s *script) call(r history.Request, status int) int64 {
	id := s.send(r)
	s.add(history.Event{Response: &history.Response{Request: id, Status: status}})
	return id
}

func (s *script) watch(resource, namespace string) int64 {
	return s.call(request("watch", resource, namespace), 200)
}

func (s *script) closeWatch(id int64) { s.add(history.Event{Closed: &history.Closed{Request: id}}) }

func (s *script) arm(name, effect, namespace string) {
	at := slices.IndexFunc(scenario.Effects(), func(e scenario.Effect) bool { return strings.HasPrefix(effect, e.Key) })
	s.add(history.Event{Fault: &history.Fault{Name: name, Phase: history.Armed, Effect: effect, Namespace: namespace, Traits: scenario.Effects()[at].Traits}})
}

func (s *script) hit(name string, id int64) {
	s.add(history.Event{Fault: &history.Fault{Name: name, Phase: history.Hit, Request: id}})
}

func (s *script) heal(name string) {
	s.add(history.Event{Fault: &history.Fault{Name: name, Phase: history.Ended}})
}

// refuse has the fault answer a request.
func (s *script) refuse(name string, r history.Request) {
	id := s.send(r)
	s.hit(name, id)
	s.add(history.Event{Response: &history.Response{Request: id, Status: 500, Injected: true}})
	if r.IsWatch() {
		s.closeWatch(id)
	}
}

func (s *script) process(what history.ProcessFact, detail string) {
	s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: what, Detail: detail}})
}

func (s *script) outcome(o history.Outcome) { s.add(history.Event{Outcome: &o}) }

func (s *script) sample(sample history.Sample) {
	s.step("expect")
	sample.Process, sample.Step = manager, s.steps
	s.add(history.Event{Sample: &sample})
	s.wait(100 * time.Millisecond)
}

func (s *script) stack(creator, top string) int {
	s.Stacks = append(s.Stacks, history.Stack{
		Frames:    []history.Frame{{Function: top, File: "work.go", Line: 7}},
		CreatedBy: history.Frame{Function: creator, File: "start.go", Line: 3},
	})
	return len(s.Stacks) - 1
}

// stopJudging ends the judged part. What follows is teardown.
func (s *script) stopJudging() {
	s.End = s.now
	s.wait(time.Millisecond)
}

type noWaivers struct{}

func (noWaivers) WaiverFor(string, result.Violation) string { return "" }

func (s *script) result() result.Scenario {
	if s.End == 0 {
		s.End = s.now
	}
	return Judge(&s.History, noWaivers{})
}

func (s *script) judge() []result.Violation { return s.result().Violations }

func judged(write func(*script)) result.Scenario {
	s := newScript()
	write(s)
	return s.result()
}

// testCase is a history and the checks that it must violate. Correct behaviour violates none.
type testCase struct {
	name  string
	want  []string
	write func(*script)
}

func violates(checks ...string) []string { return checks }

func judgeCases(t *testing.T, cases []testCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			s := newScript()
			c.write(s)
			var checks, messages []string
			for _, v := range s.judge() {
				checks, messages = append(checks, v.Check), append(messages, v.Message)
			}
			if !slices.Equal(checks, c.want) {
				t.Errorf("violated %v, want %v\n%s", checks, c.want, strings.Join(messages, "\n"))
			}
		})
	}
}
