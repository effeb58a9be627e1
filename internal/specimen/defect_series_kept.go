package specimen

// seriesKept sets a former tenant's series to zero, where it should delete it.
func seriesKept(c *controller) {
	c.dropSeries = func(t *tenant) { c.series.WithLabelValues(t.name).Set(0) }
}
