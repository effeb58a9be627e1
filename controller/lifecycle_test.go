package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

// These tests call add and remove as the namespace watcher does. Most run in a synctest
// bubble, which has a fake clock and fails the test if a goroutine is left over.

// unstarted returns a manager that makes no request, and the context to add tenants with.
func unstarted(t testing.TB, options Options, subscribers ...Subscriber) (*Manager, context.Context) {
	options.Logger = slog.New(slog.DiscardHandler)
	m, err := New(&rest.Config{Host: "127.0.0.1:0"}, options, subscribers...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.running.Wait)
	return m, t.Context()
}

func bubble(t *testing.T, f func(t *testing.T, g *WithT)) {
	synctest.Test(t, func(t *testing.T) { f(t, NewWithT(t)) })
}

// journal is a subscriber that writes down its calls.
type journal struct {
	mu    sync.Mutex
	calls []string
}

func (j *journal) subscriber(name string) Subscriber {
	return Subscriber{
		Name:   name,
		Add:    func(_ context.Context, t *Tenant) error { j.note("add", t); return nil },
		Remove: func(t *Tenant) { j.note("remove", t) },
	}
}

func (j *journal) note(call string, t *Tenant) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.calls = append(j.calls, fmt.Sprintf("%s %s/%s#%d", call, t.Name(), t.UID(), t.Incarnation()))
}

func (j *journal) settled() []string {
	synctest.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.calls)
}

func phases(m *Manager) map[string]Phase {
	phases := map[string]Phase{}
	for _, status := range m.Tenants() {
		phases[status.Name] = status.Phase
	}
	return phases
}

func settledPhases(m *Manager) map[string]Phase {
	synctest.Wait()
	return phases(m)
}

func TestPointlessCallsDoNothing(t *testing.T) {
	bubble(t, func(t *testing.T, g *WithT) {
		var j journal
		m, ctx := unstarted(t, Options{}, j.subscriber("s"))
		m.add(ctx, "a", "1")
		m.add(ctx, "a", "1")
		m.remove("unknown", "1")
		m.remove("", "")
		m.remove("a", "an earlier namespace")
		g.Expect(j.settled()).To(HaveExactElements("add a/1#1"))
		g.Expect(m.IsTenant("a")).To(BeTrue())

		m.remove("a", "1")
		g.Expect(m.IsTenant("a")).To(BeFalse())
		m.remove("a", "1")
		synctest.Wait()
		m.remove("a", "1")
		g.Expect(j.settled()).To(HaveExactElements("add a/1#1", "remove a/1#1"))
		g.Expect(m.Tenants()).To(BeEmpty())
	})
}

func TestRemovalNeedsNoCodeAndWaitsForGoroutines(t *testing.T) {
	bubble(t, func(t *testing.T, g *WithT) {
		var tenant *Tenant
		exit := make(chan struct{})
		m, ctx := unstarted(t, Options{}, Subscriber{Name: "s", Add: func(_ context.Context, t *Tenant) error {
			tenant = t
			t.Go(func(ctx context.Context) { <-ctx.Done(); <-exit })
			return nil
		}})
		m.add(ctx, "a", "1")
		g.Expect(settledPhases(m)).To(HaveKeyWithValue("a", Active))
		m.remove("a", "1")
		g.Expect(settledPhases(m)).To(HaveKeyWithValue("a", Removing))
		close(exit)
		g.Expect(settledPhases(m)).To(BeEmpty())
		tenant.Go(func(context.Context) { t.Error("a goroutine was started after removal") })
		g.Expect(Watch[*corev1.ConfigMap](tenant, configMaps, nil).List()).To(BeEmpty())
		g.Expect(tenant.inc.informers).To(BeEmpty())
	})
}

func TestQueuedEventsAreDroppedAtRemoval(t *testing.T) {
	bubble(t, func(t *testing.T, g *WithT) {
		var j journal
		finish := make(chan struct{})
		s := j.subscriber("s")
		s.Add = func(_ context.Context, t *Tenant) error {
			t.post(func() { <-finish; j.note("first event", t) })
			t.post(func() { j.note("second event", t) })
			return nil
		}
		m, ctx := unstarted(t, Options{}, s)
		m.add(ctx, "a", "1")
		synctest.Wait()
		m.remove("a", "1")
		g.Expect(j.settled()).To(BeEmpty(), "Remove must wait for the handler")
		close(finish)
		g.Expect(j.settled()).To(HaveExactElements("first event a/1#1", "remove a/1#1"))
	})
}

func TestFailuresAreContainedAndJoined(t *testing.T) {
	bubble(t, func(t *testing.T, g *WithT) {
		var j journal
		refused := errors.New("refused")
		m, ctx := unstarted(t, Options{},
			Subscriber{Name: "errs", Add: func(context.Context, *Tenant) error { return refused }, Remove: func(*Tenant) { panic("in Remove") }},
			Subscriber{Name: "add", Add: func(context.Context, *Tenant) error { panic("in Add") }},
			Subscriber{Name: "go", Add: func(_ context.Context, t *Tenant) error { t.Go(func(context.Context) { panic("in Go") }); return nil }},
			Subscriber{Name: "handler", Add: func(_ context.Context, t *Tenant) error { t.post(func() { panic("in a handler") }); return nil }},
			j.subscriber("sound"),
		)
		m.add(ctx, "a", "1")
		time.Sleep(time.Minute)
		g.Expect(j.settled()).To(HaveExactElements("add a/1#1"), "only failed subscribers are retried")
		status := m.Tenants()[0]
		g.Expect(status.Phase).To(Equal(Failed))
		g.Expect(status.Subscribers).To(Equal(map[string]Phase{"errs": Failed, "add": Failed, "go": Failed, "handler": Failed, "sound": Active}))
		g.Expect(status.Err).To(MatchError(refused))
		g.Expect(status.Err).To(MatchError("errs: refused\nadd: panicked: in Add\ngo: panicked: in Go\nhandler: panicked: in a handler"))
	})
}

func TestLateCleanUpLeavesTheSuccessorAlone(t *testing.T) {
	bubble(t, func(t *testing.T, g *WithT) {
		var slow, quick journal
		finish := make(chan struct{})
		s := slow.subscriber("slow")
		s.Remove = func(t *Tenant) { <-finish; slow.note("remove", t) }
		m, ctx := unstarted(t, Options{}, s, quick.subscriber("quick"))
		m.add(ctx, "a", "1")
		synctest.Wait()
		m.remove("a", "1")
		m.add(ctx, "a", "2")
		synctest.Wait()
		m.add(ctx, "a", "3")
		g.Expect(quick.settled()).To(HaveExactElements("add a/1#1", "remove a/1#1", "add a/2#2", "remove a/2#2", "add a/3#3"))
		g.Expect(slow.settled()).To(HaveExactElements("add a/1#1"))

		close(finish)
		m.remove("a", "1")
		g.Expect(slow.settled()).To(HaveExactElements("add a/1#1", "remove a/1#1", "add a/3#3"))
		g.Expect(m.Tenants()).To(HaveExactElements(And(HaveField("Incarnation", uint64(3)), HaveField("Phase", Active))))
	})
}

func TestRetriesBackOffUntilTheSweep(t *testing.T) {
	bubble(t, func(t *testing.T, g *WithT) {
		var tries atomic.Int32
		var healed atomic.Bool
		m, ctx := unstarted(t, Options{}, Subscriber{Name: "s", Add: func(context.Context, *Tenant) error {
			if tries.Add(1); !healed.Load() {
				return errors.New("outage")
			}
			return nil
		}})
		m.add(ctx, "a", "1")
		time.Sleep(time.Hour)
		g.Expect(tries.Load()).To(BeNumerically("~", 35, 10))

		m.options.SweepInterval = time.Millisecond
		healed.Store(true)
		go m.sweep(ctx)
		time.Sleep(time.Millisecond)
		g.Expect(settledPhases(m)).To(HaveKeyWithValue("a", Active))
		g.Expect(m.Tenants()[0].Err).NotTo(HaveOccurred())
	})
}

func TestStuckTenantsCannotUseUpTheStartingSlots(t *testing.T) {
	bubble(t, func(t *testing.T, g *WithT) {
		var started atomic.Int32
		m, ctx := unstarted(t, Options{MaxStarting: 3}, Subscriber{Name: "s", Add: func(ctx context.Context, t *Tenant) error {
			if started.Add(1); t.Name() != "sound" {
				<-ctx.Done()
			}
			return nil
		}})
		for i := range 5 {
			m.add(ctx, fmt.Sprint("stuck-", i), "1")
		}
		synctest.Wait()
		m.add(ctx, "sound", "1")
		g.Expect(settledPhases(m)).To(HaveKeyWithValue("sound", Registering))
		g.Expect(started.Load()).To(BeEquivalentTo(3))
		time.Sleep(startLease)
		g.Expect(settledPhases(m)).To(HaveKeyWithValue("sound", Active))
	})
}

func TestTrackOnlyKeepsSubscribersRunning(t *testing.T) {
	bubble(t, func(t *testing.T, g *WithT) {
		var j journal
		m, ctx := unstarted(t, Options{Removal: TrackOnly}, j.subscriber("s"))
		m.add(ctx, "a", "1")
		m.remove("a", "1")
		g.Expect(m.IsTenant("a")).To(BeFalse())
		g.Expect(settledPhases(m)).To(BeEmpty())
		m.add(ctx, "a", "1")
		g.Expect(m.IsTenant("a")).To(BeTrue())
		g.Expect(j.settled()).To(HaveExactElements("add a/1#1"))
		m.add(ctx, "a", "2")
		g.Expect(j.settled()).To(HaveExactElements("add a/1#1", "remove a/1#1", "add a/2#2"))
	})
}

func TestNewRefusesBadInput(t *testing.T) {
	sound := new(journal).subscriber("s")
	for want, input := range map[string]struct {
		options     Options
		subscribers []Subscriber
	}{
		`invalid Selector "a== b c"`:    {options: Options{Selector: "a== b c"}},
		"unknown Removal 7":             {options: Options{Removal: 7}},
		"may be negative":               {options: Options{SyncDeadline: -1}},
		"lacks the core/v1 types":       {options: Options{Scheme: runtime.NewScheme()}},
		"subscriber 2 has no Name":      {subscribers: []Subscriber{sound, {}}},
		`subscriber "s" has no Add`:     {subscribers: []Subscriber{{Name: "s"}}},
		`two subscribers are named "s"`: {subscribers: []Subscriber{sound, sound}},
	} {
		_, err := New(&rest.Config{}, input.options, input.subscribers...)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
