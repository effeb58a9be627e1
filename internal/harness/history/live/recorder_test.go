package live

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

func newTestRecorder() *Recorder {
	return NewRecorder(history.History{Limits: history.Limits{Served: 90 * time.Second, Released: 10 * time.Second, Quiet: 500 * time.Millisecond}})
}

func change(r *Recorder, changes ...history.Change) {
	for _, c := range changes {
		r.Record(history.Event{Tenant: &history.Tenant{Namespace: "team-a", Change: c}})
	}
}

func TestConcurrentEventsAreKeptInOrderOfTime(t *testing.T) {
	g, r := NewWithT(t), newTestRecorder()
	var writers sync.WaitGroup
	for id := range int64(200) {
		writers.Go(func() {
			r.Record(history.Event{Request: &history.Request{ID: id + 1, Verb: "watch", Namespace: "team-a"}})
			r.History()
		})
	}
	writers.Wait()
	g.Expect(Ask(r, func(s *model.State) []model.Watch { return s.WatchesOn("team-a") })).To(HaveLen(200))
	g.Expect(slices.IsSortedFunc(r.History().Events, func(a, b history.Event) int { return cmp.Compare(a.At, b.At) })).To(BeTrue())
}

func TestASavedHistoryReplaysToTheLiveStateWithoutItsTeardown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, r := NewWithT(t), newTestRecorder()
		time.Sleep(time.Second)
		change(r, history.Created, history.Joined, history.Joined, history.Left, history.Joined, history.Deleting, history.Deleted)
		standing := func(s *model.State) model.Tenancy { tenancy, _ := s.Tenant("team-a"); return tenancy }
		live := Ask(r, standing)
		g.Expect(live).To(And(HaveField("Joins", 2), HaveField("Former", true), HaveField("DeletingSince", BeZero())))
		r.StopJudging()
		time.Sleep(time.Second)
		change(r, history.Joined)

		data, err := json.Marshal(r.History())
		g.Expect(err).NotTo(HaveOccurred())
		var saved history.History
		g.Expect(json.Unmarshal(data, &saved)).To(Succeed())
		var replayed model.Tenancy
		model.Replay(&saved, func(s *model.State, _ history.Event) { replayed = standing(s) })
		g.Expect(replayed).To(Equal(live))
	})
}

func TestEqualStacksShareAnIndex(t *testing.T) {
	r := newTestRecorder()
	at := func(line int) int {
		return r.Intern(history.Stack{Frames: []history.Frame{{Function: "main.f", Line: line}}})
	}
	NewWithT(t).Expect([]int{at(1), at(2), at(1)}).To(Equal([]int{0, 1, 0}))
}

func TestAPollersSilenceDecidesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, r := NewWithT(t), newTestRecorder()
		decided := func() bool {
			return Ask(r, func(s *model.State) bool { return s.Now >= s.TrafficDecidedAt("team-a") })
		}
		change(r, history.Joined, history.Left)
		for id := range int64(6) {
			time.Sleep(2 * time.Second)
			g.Expect(decided()).To(Equal(id == 0), "before poll %d", id)
			r.Record(history.Event{Request: &history.Request{ID: id + 1, Verb: "get", Resource: "pods", Namespace: "team-a"}})
		}
		g.Expect(decided()).To(BeTrue(), "a poll came after the deadline")
	})
}

func TestPromptCleanUpIsDecidedAfterTheQuietTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, r := NewWithT(t), newTestRecorder()
		decided := func(s *model.State) bool { return s.Now >= s.TrafficDecidedAt("team-a") }
		change(r, history.Joined, history.Left)
		time.Sleep(10 * time.Millisecond)
		g.Expect(Ask(r, decided)).To(BeFalse(), "its first request may still come")
		r.Record(history.Event{Request: &history.Request{ID: 1, Verb: "delete", Resource: "pods", Namespace: "team-a"}})
		g.Expect(Ask(r, decided)).To(BeFalse())
		time.Sleep(time.Second)
		g.Expect(Ask(r, decided)).To(BeTrue())
	})
}
