package bench

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestWorkersTakeTurnsAndWaitSideBySide(t *testing.T) {
	var working, overlaps atomic.Int32
	var all, waiting sync.WaitGroup
	workers := newWorkers(4)
	waiting.Add(3)
	workers[3].leave()
	for _, m := range workers[:3] {
		all.Go(func() {
			defer m.leave()
			m.awaitBarrier()
			// This returns only if all three are in it at once.
			_ = m.idle(0, func() error {
				waiting.Done()
				waiting.Wait()
				return nil
			})
			overlaps.Add(working.Add(1) - 1)
			time.Sleep(10 * time.Millisecond)
			working.Add(-1)
		})
	}
	all.Wait()
	NewWithT(t).Expect(overlaps.Load()).To(BeZero())
}
