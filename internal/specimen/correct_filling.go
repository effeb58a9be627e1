package specimen

// filling gains a goroutine and a cache entry at each join, for longer than the built-in scenarios churn.
func filling(c *controller) {
	const bound, entrySize = 24, 64 << 10
	var recent [bound][]byte
	joins := 0
	c.afterJoin(func(*tenant) {
		recent[joins%bound] = make([]byte, entrySize)
		if joins++; joins <= bound {
			c.group.Go(func() { <-c.ctx.Done() })
		}
	})
}
