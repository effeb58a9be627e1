package specimen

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
