package specimen

// blocksAtJoin waits for a new tenant's caches in the namespace handler, so that no later join or leave is seen.
func blocksAtJoin(c *controller) {
	c.afterJoin(func(t *tenant) {
		if closed(c.listed) {
			await(t.ctx, t.synced)
		}
	})
}
