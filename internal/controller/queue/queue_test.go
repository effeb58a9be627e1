package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

type runner struct{ ctx context.Context }

func (r runner) Go(f func(context.Context)) { go f(r.ctx) }

func newQueue(t *testing.T, reconcile func(key string) error) *Queue {
	return New(runner{t.Context()}, slog.New(slog.DiscardHandler), func(_ context.Context, key string) error { return reconcile(key) })
}

func TestAKeyAddedDuringItsReconciliationRunsOnceMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var runs atomic.Int32
		q := newQueue(t, func(string) error { runs.Add(1); time.Sleep(time.Second); return nil })
		q.Add("a")
		q.Add("a")
		synctest.Wait()
		g.Expect(runs.Load()).To(BeZero())
		q.Start()
		synctest.Wait()
		q.Add("a")
		q.Add("a")
		time.Sleep(time.Minute)
		g.Expect(runs.Load()).To(BeEquivalentTo(2))
		synctest.Wait()
		g.Expect(q.pending).To(BeEmpty())
	})
}

func TestFailuresStaySlowHoweverOftenKeysAreAdded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var failures, successes atomic.Int32
		var healed atomic.Bool
		q := newQueue(t, func(key string) error {
			switch {
			case key == "sound":
			case healed.Load():
				successes.Add(1)
			default:
				failures.Add(1)
				return errors.New("outage")
			}
			return nil
		})
		q.Start()
		hammer := func(d time.Duration) {
			for i := range int(d / time.Millisecond) {
				q.Add(fmt.Sprint(i % 50))
				q.Add("sound")
				time.Sleep(time.Millisecond)
			}
		}
		hammer(3 * time.Second)
		failures.Store(0)
		hammer(time.Second)
		g.Expect(failures.Load()).To(BeNumerically("~", 2, 1))
		healed.Store(true)
		time.Sleep(time.Minute)
		g.Expect(successes.Load()).To(BeEquivalentTo(50))
	})
}
