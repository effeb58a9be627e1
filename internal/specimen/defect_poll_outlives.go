package specimen

// pollOutlivesTenant starts one poller per name, on the process's context. It holds no watch, and a re-add adds none.
func pollOutlivesTenant(c *controller) {
	started := map[string]bool{}
	c.afterJoin(func(t *tenant) {
		if !started[t.name] {
			started[t.name] = true
			go c.pollQuotas(c.ctx, t.name)
		}
	})
}
