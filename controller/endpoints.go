package controller

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves /healthz, /readyz, /metrics, /tenants and /debug/pprof/, without authentication.
// The manager is ready once it knows its tenants; a failed tenant does not change that.
func (m *Manager) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		newTenantCollector(m),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", m.serveReady)
	mux.HandleFunc("GET /tenants", m.serveTenants)
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}

func (m *Manager) serveReady(w http.ResponseWriter, _ *http.Request) {
	switch {
	case m.stopping.Load():
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	case !isClosed(m.watcher.Synced()):
		reason := "namespaces have not been listed yet"
		if err := m.watcher.Err(); err != nil {
			reason += ": " + err.Error()
		}
		http.Error(w, reason, http.StatusServiceUnavailable)
	default:
		fmt.Fprintln(w, "ok")
	}
}

func (m *Manager) serveTenants(w http.ResponseWriter, _ *http.Request) {
	type row struct {
		Status
		Error string `json:"error,omitempty"`
	}
	rows := []row{}
	for _, status := range m.Tenants() {
		r := row{Status: status}
		if status.Err != nil {
			r.Error = status.Err.Error()
		}
		rows = append(rows, r)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(rows) // It fails only if the caller has gone.
}

// tenantCollector derives its series at each scrape, so none can outlive its tenant.
type tenantCollector struct {
	manager       *Manager
	count, tenant *prometheus.Desc
}

func newTenantCollector(m *Manager) tenantCollector {
	return tenantCollector{
		manager: m,
		count:   prometheus.NewDesc("lifecycle_tenants", "Tenants in each phase.", []string{"phase"}, nil),
		tenant: prometheus.NewDesc("lifecycle_tenant_failed_subscribers", "Subscribers that have failed for a tenant.",
			[]string{"namespace"}, nil),
	}
}

func (c tenantCollector) Describe(descs chan<- *prometheus.Desc) {
	descs <- c.count
	descs <- c.tenant
}

func (c tenantCollector) Collect(metrics chan<- prometheus.Metric) {
	counts := map[Phase]float64{Registering: 0, Active: 0, Failed: 0, Removing: 0}
	for _, status := range c.manager.Tenants() {
		counts[status.Phase]++
		failed := 0.0
		for _, phase := range status.Subscribers {
			if phase == Failed {
				failed++
			}
		}
		metrics <- prometheus.MustNewConstMetric(c.tenant, prometheus.GaugeValue, failed, status.Name)
	}
	for phase, count := range counts {
		metrics <- prometheus.MustNewConstMetric(c.count, prometheus.GaugeValue, count, string(phase))
	}
}
