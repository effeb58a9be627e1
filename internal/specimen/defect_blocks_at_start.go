package specimen

// blocksAtStart starts no worker until the caches of all the tenants found at start have filled.
func blocksAtStart(c *controller) {
	started, work := make(chan struct{}), c.work
	c.background = append(c.background, func() {
		if c.awaitFirstTenants(c.ctx) {
			close(started)
		}
	})
	c.work = func(t *tenant) {
		if await(t.ctx, started) {
			work(t)
		}
	}
}
