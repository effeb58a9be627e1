package check

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestABystandersDelayIsAViolationOnlyBehindRetries(t *testing.T) {
	// waitsBehind has team-a served after that long, and after 20 refused writes to that many objects of team-b.
	waitsBehind := func(objects int, delay, calm time.Duration, isBegunAtOnce bool) func(*script) {
		return func(s *script) {
			s.FaultFreeWaits = map[string]time.Duration{"team-a": calm}
			s.join("team-a")
			s.join("team-b")
			s.arm("broken", "status 403", "team-b")
			s.refuse("broken", request("create", "secrets", "team-b"))
			w := s.give("team-a", "echo").expectDone()
			if isBegunAtOnce {
				s.call(request("create", "secrets", "team-a"), 201)
			}
			for i := range 20 {
				s.refuse("broken", named(request("create", "secrets", "team-b"), fmt.Sprint(i%objects)))
			}
			s.wait(delay)
			w.seeDone()
		}
	}
	const calm = 100 * time.Millisecond
	judgeCases(t, []testCase{
		{"retries go first", violates(BystanderBlocked), waitsBehind(2, time.Second, calm, false)},
		{"it is as slow without the trouble", nil, waitsBehind(2, time.Second, time.Second/2, false)},
		{"each refused write goes first once", nil, waitsBehind(20, time.Second, calm, false)},
		{"retries go first only once in a while", nil, then(waitsBehind(2, time.Minute/2, calm, false), func(s *script) {
			for range 20 {
				s.give("team-a", "echo").expectDone().seeDone()
			}
		})},
		{"the retries run beside its work", nil, waitsBehind(2, time.Second, calm, true)},
	})
	g := NewWithT(t)
	g.Expect(judged(waitsBehind(20, time.Second, calm, false)).Notes).To(ConsistOf(ContainSubstring("waited 1s")))
	prompt := judged(waitsBehind(20, calm, calm, false))
	g.Expect(prompt.Notes).To(BeEmpty())
	g.Expect(SeemsToDelayBystanders(prompt.History, calm)).To(BeFalse())
	g.Expect(SeemsToDelayBystanders(judged(waitsBehind(2, calm, calm, false)).History, calm)).To(BeTrue())
}

func TestWorkThatAnothersUnusualInputHoldsUpIsABystanders(t *testing.T) {
	varies := func(namespace string) func(*script) {
		return func(s *script) {
			s.join(namespace)
			s.add(history.Event{Applied: &history.Applied{Namespace: namespace, Varied: 1}})
		}
	}
	judgeCases(t, []testCase{
		{"in another tenant", violates(BystanderBlocked), then(serves("team-a"), varies("team-b"), leavesUnserved)},
		{"in its own", violates(NotServed), then(varies("team-a"), leavesUnserved)},
	})
}
