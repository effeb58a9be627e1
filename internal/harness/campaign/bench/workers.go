package bench

import (
	"sync"
	"time"
)

// worker is one of the measurements that run side by side. They take turns: only the worker whose turn it is changes or
// times anything, and it gives up its turn while it only waits.
type worker struct {
	turn    *sync.Mutex
	hasTurn bool
	// barriers are those that the worker has not reached yet.
	barriers []*sync.WaitGroup
}

// barrierCount is how often the workers wait for each other: before the background tenants join, and before sampling.
const barrierCount = 2

func newWorkers(size int) (workers []*worker) {
	turn, shared := &sync.Mutex{}, make([]*sync.WaitGroup, barrierCount)
	for i := range shared {
		shared[i] = &sync.WaitGroup{}
		shared[i].Add(size)
	}
	for range size {
		workers = append(workers, &worker{turn: turn, barriers: shared})
	}
	return workers
}

// awaitBarrier waits until all workers have reached the next barrier, and then for this worker's turn.
func (w *worker) awaitBarrier() {
	w.yield()
	barrier := w.barriers[0]
	w.barriers = w.barriers[1:]
	barrier.Done()
	barrier.Wait()
	w.turn.Lock()
	w.hasTurn = true
}

// idle calls wait. If that takes longer than after, the other workers get their turns meanwhile.
func (w *worker) idle(after time.Duration, wait func() error) error {
	if !w.hasTurn {
		return wait()
	}
	yielding := time.AfterFunc(after, w.turn.Unlock)
	err := wait()
	if !yielding.Stop() {
		w.turn.Lock()
	}
	return err
}

// leave lets the other workers pass the remaining barriers without this one.
func (w *worker) leave() {
	w.yield()
	for _, barrier := range w.barriers {
		barrier.Done()
	}
	w.barriers = nil
}

func (w *worker) yield() {
	if w.hasTurn {
		w.hasTurn = false
		w.turn.Unlock()
	}
}
