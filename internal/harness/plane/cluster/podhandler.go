package cluster

import (
	"net/http"

	"github.com/kubechurn/kubechurn/internal/fakes"
)

// HandlePods makes the handler answer for all fake Pods, present and future, until restore is called.
func (c *Cluster) HandlePods(handler http.Handler) (restore func()) {
	previous := c.podHandler.Swap(&handler)
	return func() { c.podHandler.Store(previous) }
}

func (c *Cluster) servePod(w http.ResponseWriter, r *http.Request) {
	if handler := c.podHandler.Load(); handler != nil {
		(*handler).ServeHTTP(w, r)
		return
	}
	fakes.DescribePod(w, r)
}
