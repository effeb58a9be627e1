package specimen

import "sync"

// midSyncLeak leaves it to the worker to shut the queue down. A tenant that leaves before its caches fill never had a
// worker, so the queue's goroutine stays.
func midSyncLeak(c *controller) {
	c.serve = func(t *tenant) {
		v := c.open(t.ctx, t)
		defer v.release()
		if !v.wait(t.ctx) {
			return
		}
		t.publish(v)
		c.work(t)
	}
}

// wedgedAfterMidSync marks a namespace as syncing, and clears the mark only when the sync succeeds.
func wedgedAfterMidSync(c *controller) {
	var syncing sync.Map
	serve, work := c.serve, c.work
	c.serve = func(t *tenant) {
		if _, already := syncing.LoadOrStore(t.name, true); already {
			t.queue.ShutDown()
			return
		}
		serve(t)
	}
	c.work = func(t *tenant) {
		syncing.Delete(t.name)
		work(t)
	}
}
