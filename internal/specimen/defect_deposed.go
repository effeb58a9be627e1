package specimen

// deposedGoesOn only logs the loss of its Lease.
func deposedGoesOn(c *controller) { c.elect(func() { c.log.Warn("leader election lost") }) }
