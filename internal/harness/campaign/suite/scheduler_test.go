package suite

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

type pretendWorker struct {
	waits, starves atomic.Bool
	up             *atomic.Int32
}

func (w *pretendWorker) IsWaiting() bool { return w.waits.Load() }

func (w *pretendWorker) IsStarved() bool { return w.starves.Load() }

func (w *pretendWorker) Stop() error {
	w.up.Add(-1)
	return nil
}

const maxThatStart = 15

type shift struct {
	took          time.Duration
	workers, done int
	err           error
}

// schedule runs 30 tasks of ten seconds on three busy workers, on a pretended clock. The first ones then wait for 90 s.
func schedule(t *testing.T, waiting, room int, outcome func(task int) (bool, error)) (got shift) {
	synctest.Test(t, func(t *testing.T) {
		var up, done atomic.Int32
		s := &scheduler[*pretendWorker]{
			tasks: 30, busy: 3, hasRoom: func(workers int) bool { return workers < room },
			start: func(context.Context) (*pretendWorker, error) {
				if up.Add(1) > maxThatStart {
					up.Add(-1)
					return nil, errors.New("too many processes")
				}
				return &pretendWorker{up: &up}, nil
			},
			do: func(_ context.Context, w *pretendWorker, task int) (bool, error) {
				if time.Sleep(10 * time.Second); task < waiting {
					w.waits.Store(true)
					time.Sleep(90 * time.Second)
					w.waits.Store(false)
				}
				done.Add(1)
				return outcome(task)
			},
		}
		start := time.Now()
		got.err = s.run(t.Context())
		got.took, got.workers, got.done = time.Since(start), s.workers, int(done.Load())
		NewWithT(t).Expect(up.Load()).To(BeZero())
	})
	return got
}

func goOn(int) (bool, error) { return true, nil }

func TestWaitsOverlapAsFarAsThereIsRoom(t *testing.T) {
	g := NewWithT(t)
	g.Expect(schedule(t, 0, 24, goOn)).To(And(HaveField("Workers()", 3), HaveField("Seconds()", 100)))
	g.Expect(schedule(t, 10, 24, goOn)).To(And(HaveField("Workers()", 13), HaveField("Seconds()", 130)))
	g.Expect(schedule(t, 10, 0, goOn)).To(And(HaveField("Workers()", 3), HaveField("Seconds()", 400)))
	g.Expect(schedule(t, 10, 5, goOn).workers).To(Equal(5))
	g.Expect(schedule(t, 30, 24, goOn)).To(Satisfy(func(s shift) bool { return s.err == nil && s.done == 30 && s.workers == maxThatStart }))
}

func TestNothingStartsBesideAStarvedScenario(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var up atomic.Int32
		var startedAt [6]time.Duration
		began := time.Now()
		s := &scheduler[*pretendWorker]{
			tasks: len(startedAt), busy: 3, hasRoom: func(int) bool { return true },
			start: func(context.Context) (*pretendWorker, error) { return &pretendWorker{up: &up}, nil },
			do: func(_ context.Context, w *pretendWorker, task int) (bool, error) {
				startedAt[task] = time.Since(began)
				if time.Sleep(time.Second); task == 0 {
					w.waits.Store(true)
					w.starves.Store(true)
					time.Sleep(time.Minute)
					w.starves.Store(false)
				}
				time.Sleep(time.Second)
				return true, nil
			},
		}
		g := NewWithT(t)
		g.Expect(s.run(t.Context())).To(Succeed())
		g.Expect(startedAt[3:]).To(HaveEach(BeNumerically(">", time.Minute)))
	})
}

func (s shift) Workers() int { return s.workers }
func (s shift) Seconds() int { return int(s.took.Seconds()) }

func TestNoTaskStartsAfterOneThatWantsNoMoreOrFails(t *testing.T) {
	g, broken := NewWithT(t), errors.New("broken")
	g.Expect(schedule(t, 0, 24, func(int) (bool, error) { return false, nil })).To(HaveField("Seconds()", 10))
	failed := schedule(t, 0, 24, func(int) (bool, error) { return false, broken })
	g.Expect(failed.err).To(MatchError(broken))
	g.Expect(failed.done).To(Equal(3))
}

func TestFreeMemoryIsTheLeastOfTheMachinesAndItsControlGroups(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	free := func(files map[string]string) int64 {
		for name, text := range files {
			g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)).To(Succeed())
			g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o644)).To(Succeed())
		}
		free, known := freeMemory(filepath.Join(dir, "proc"), filepath.Join(dir, "cgroup"))
		g.Expect(known).To(Equal(files != nil))
		return free
	}
	g.Expect(free(nil)).To(BeZero())
	g.Expect(free(map[string]string{"proc/meminfo": "MemAvailable: 8 kB", "cgroup/memory.max": "max", "proc/7/cgroup": "0::/ci/job"})).To(BeEquivalentTo(8192))
	g.Expect(os.Symlink("7", filepath.Join(dir, "proc/self"))).To(Succeed())
	g.Expect(free(map[string]string{"cgroup/ci/memory.max": "5000", "cgroup/ci/memory.current": "1000"})).To(BeEquivalentTo(4000))
}
