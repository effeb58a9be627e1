package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

// step is one change to a namespace. Faults are how the subscribers' next Adds behave.
type step struct {
	Action, Namespace string
	Faults            []string
	Pause             time.Duration
}

func steps() *rapid.Generator[[]step] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		return step{
			Action:    rapid.SampledFrom([]string{"label", "unlabel", "recreate"}).Draw(t, "action"),
			Namespace: rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "namespace"),
			Faults:    rapid.SliceOfN(rapid.SampledFrom([]string{"error", "panic", "late panic", "slow add", "slow exit"}), 0, 3).Draw(t, "faults"),
			Pause:     rapid.SampledFrom([]time.Duration{0, 0, time.Millisecond, time.Second, time.Minute}).Draw(t, "pause"),
		}
	}), 20, 60)
}

// world records what the subscribers hold, by "subscriber namespace".
type world struct {
	faults     chan string
	goroutines atomic.Int32
	overlaps   atomic.Int32
	held       sync.Map
}

func (w *world) subscriber(name string) Subscriber {
	return Subscriber{
		Name: name,
		Add: func(_ context.Context, t *Tenant) error {
			if _, held := w.held.Swap(name+" "+t.Name(), t.UID()); held {
				w.overlaps.Add(1)
			}
			select {
			case fault := <-w.faults:
				return w.work(t, fault)
			default:
				return w.work(t, "")
			}
		},
		Remove: func(t *Tenant) {
			if !w.held.CompareAndDelete(name+" "+t.Name(), t.UID()) {
				w.overlaps.Add(1)
			}
		},
	}
}

func (w *world) work(t *Tenant, fault string) error {
	t.Go(func(ctx context.Context) {
		w.goroutines.Add(1)
		defer w.goroutines.Add(-1)
		if fault == "late panic" {
			time.Sleep(time.Second)
			panic("injected")
		}
		if <-ctx.Done(); fault == "slow exit" {
			time.Sleep(10 * time.Second)
		}
	})
	switch fault {
	case "error":
		return errors.New("injected")
	case "panic":
		panic("injected")
	case "slow add":
		time.Sleep(10 * time.Second)
	}
	return nil
}

// A failure prints its seed; -rapid.seed replays it.
func TestExactlyTheLabelledNamespacesEndUpActive(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		plan := steps().Draw(rt, "steps")
		var verdict []string
		bubble(t, func(t *testing.T, _ *WithT) {
			play(t, NewGomega(func(message string, _ ...int) { verdict = append(verdict, message) }), plan)
		})
		if len(verdict) > 0 {
			rt.Fatal(verdict)
		}
	})
}

func play(t *testing.T, g Gomega, plan []step) {
	w := &world{faults: make(chan string, 3*len(plan))}
	names := []string{"x", "y", "z"}
	m, ctx := unstarted(t, Options{MaxStarting: 2}, w.subscriber("x"), w.subscriber("y"), w.subscriber("z"))
	ctx, stop := context.WithCancel(ctx)
	go m.sweep(ctx)
	uids, labelled := map[string]types.UID{}, map[string]Phase{}
	for i, s := range plan {
		for _, fault := range s.Faults {
			w.faults <- fault
		}
		if s.Action != "label" {
			m.remove(s.Namespace, uids[s.Namespace])
			delete(labelled, s.Namespace)
		}
		if s.Action == "recreate" {
			uids[s.Namespace] = types.UID(fmt.Sprint(i))
		}
		if s.Action != "unlabel" {
			m.add(ctx, s.Namespace, uids[s.Namespace])
			labelled[s.Namespace] = Active
		}
		g.Expect(m.IsTenant(s.Namespace)).To(Equal(s.Action != "unlabel"))
		time.Sleep(s.Pause)
	}
	time.Sleep(3 * time.Hour)

	want, held := map[any]any{}, map[any]any{}
	for namespace := range labelled {
		for _, name := range names {
			want[name+" "+namespace] = uids[namespace]
		}
	}
	g.Expect(settledPhases(m)).To(Equal(labelled))
	w.held.Range(func(key, uid any) bool { held[key] = uid; return true })
	g.Expect(held).To(Equal(want))
	g.Expect(w.goroutines.Load()).To(BeEquivalentTo(len(want)))
	stop()
	m.running.Wait()
	g.Expect(w.goroutines.Load()).To(BeZero())
	g.Expect(w.overlaps.Load()).To(BeZero(), "Add and Remove must alternate")
}
