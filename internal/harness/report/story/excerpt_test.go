package story

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func TestAnExcerptKeepsTheCauseHoweverMuchFollowedIt(t *testing.T) {
	h := &history.History{End: time.Minute}
	add := func(e history.Event) {
		e.At = time.Duration(len(h.Events)) * time.Millisecond
		h.Events = append(h.Events, e)
	}
	send := func(id int64, namespace, name string, answer history.Response) {
		add(history.Event{Request: &history.Request{ID: id, Process: "manager", Verb: "create", Resource: "secrets", Namespace: namespace, Name: name}})
		answer.Request = id
		add(history.Event{Response: &answer})
	}
	add(history.Event{Step: &history.Step{Number: 1, Text: "expect served team-a"}})
	send(1, "team-a", "work-00001", history.Response{Status: 422, Refusal: "the type is immutable"})
	for id := range int64(200) {
		send(id+2, "team-b", fmt.Sprint("other-", id), history.Response{Status: 201})
	}
	s := &result.Scenario{Violations: []result.Violation{{Check: "not-served", Namespace: "team-a", AtSeconds: 1, Evidence: []string{"wanted Secret work-00001"}}}}

	g := NewWithT(t)
	excerpt, err := Tell(h, s, nil, Filter{})
	g.Expect(strings.Join(excerpt, "\n"), err).To(And(
		ContainSubstring("expect served team-a"), ContainSubstring("422 the type is immutable"), ContainSubstring("VIOLATION"),
		ContainSubstring("--all"), Not(ContainSubstring("team-b"))))
	g.Expect(Tell(h, s, nil, Filter{All: true})).To(HaveLen(204))
}
