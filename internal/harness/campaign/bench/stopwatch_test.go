package bench

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/session"
)

const (
	ms = time.Millisecond
	// lookTakes is the round trip of a look in these tests, which run on a simulated clock.
	lookTakes = ms / 4
)

// timeLeave times a change that takes a second, after which two watches close at the given times.
func timeLeave(t *testing.T, closes [2]time.Duration, goneAt time.Duration) (took time.Duration, err error) {
	synctest.Test(t, func(t *testing.T) {
		r := &runner{Session: &session.Session{Recorder: live.NewRecorder(history.History{})}, watchCounter: newWatchCounter()}
		r.Recorder.Tap(r.watchCounter.record)
		for i, namespace := range []string{"a", "a", "bystander"} {
			r.Recorder.Record(history.Event{Request: &history.Request{ID: int64(i), Verb: "watch", Namespace: namespace}})
			r.Recorder.Record(history.Event{Response: &history.Response{Request: int64(i), Status: 200}})
		}
		gone := func(context.Context) (bool, string, error) {
			defer time.Sleep(lookTakes)
			return r.Recorder.Now() >= goneAt, "still there", nil
		}
		change := func(context.Context) error {
			for i, after := range closes {
				time.AfterFunc(after, func() { r.Recorder.Record(history.Event{Closed: &history.Closed{Request: int64(i)}}) })
			}
			time.Sleep(time.Second)
			return nil
		}
		took, err = r.time(t.Context(), change, goal{
			namespace: "a", watches: func(t traffic) bool { return t.open == 0 }, wanted: "none", conditions: []condition{gone}, within: 10 * time.Second,
		})
	})
	return took, err
}

func TestARemovalEndsWithTheLastOfItsConditions(t *testing.T) {
	g := NewWithT(t)
	g.Expect(timeLeave(t, [2]time.Duration{3 * ms, 7 * ms}, 5*ms)).To(Equal(7*ms), "neither the look nor the change's own end is added")
	g.Expect(timeLeave(t, [2]time.Duration{3 * ms, 4 * ms}, 9*ms)).To(BeNumerically("~", 9*ms, lookTakes))
	g.Expect(timeLeave(t, [2]time.Duration{3 * ms, 4 * ms}, 5*time.Second)).To(BeNumerically("~", 5*time.Second, 51*ms))
}

func TestAWaitThatRunsOutIsAnError(t *testing.T) {
	g := NewWithT(t)
	_, err := timeLeave(t, [2]time.Duration{ms, time.Hour}, 0)
	g.Expect(err).To(MatchError("after 10s, a has 1 open watches: wanted none"))
	_, err = timeLeave(t, [2]time.Duration{ms, ms}, time.Hour)
	g.Expect(err).To(MatchError("a: after 10s, still there"))
}

func TestGoroutinesOfHTTPLibrariesAreNotTheSubjectsOwn(t *testing.T) {
	g := NewWithT(t)
	var count goroutines
	g.Expect(count.add(`goroutine profile: total 9
7 @ 0x1 0x2
# labels: {"tenant":"a"}
#	0x1	net/http.(*Client).Do+0x1	/go/client.go:1
#	0x2	main.poll+0x2	/src/main.go:2

2 @ 0x3
#	0x3	net/http.(*conn).serve+0x3	/go/server.go:3

`)).To(BeTrue())
	g.Expect(count).To(Equal(goroutines{all: 9, own: 7}))
	g.Expect(count.add("<html>\n</html>")).To(BeFalse())
}
