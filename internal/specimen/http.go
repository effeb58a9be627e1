package specimen

import (
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (c *controller) endpoints() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c.series)

	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !closed(c.listed) {
			http.Error(w, "namespaces are not listed yet", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("/t/{namespace}/{name}", func(w http.ResponseWriter, r *http.Request) {
		if !c.routed(r.PathValue("namespace"), r.PathValue("name")) {
			http.NotFound(w, r)
		}
	})
	return mux
}
