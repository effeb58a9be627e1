package specimen

// heapPerCycle keeps a buffer for each membership that there has ever been.
func heapPerCycle(c *controller) {
	var buffers [][]byte
	c.afterJoin(func(*tenant) { buffers = append(buffers, make([]byte, 32<<10)) })
}
