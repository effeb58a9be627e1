// Package router proxies /NAMESPACE/PATH to the function that a tenant's trigger names.
package router

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

// Locator finds the pods that run functions.
type Locator interface {
	Locate(ctx context.Context, function fscache.Function) (address string, err error)
	// Forget reports an address that did not answer.
	Forget(ctx context.Context, address string)
}

// Router answers 404 for an unknown route, 503 for a known one whose function
// cannot run now, and 502 if the function's pod does not answer.
type Router struct {
	locator   Locator
	transport http.RoundTripper
	log       *slog.Logger
	tenants   tenancy.Table[routes]
}

// New returns a router without tenants.
func New(locator Locator, log *slog.Logger) *Router {
	return &Router{locator: locator, transport: workload.NewTransport(), log: log}
}

// Name implements tenancy.Subscriber.
func (r *Router) Name() string { return "router" }

// Add serves a tenant's triggers once it knows them all.
func (r *Router) Add(tenant tenancy.Tenant) error {
	table := &routes{ctx: tenant.Context(), byPath: map[string][]*v1.HTTPTrigger{}}
	tenancy.Watch(tenant, workload.HTTPTriggers, table.triggerChanged)
	table.functions = tenancy.Watch[*v1.Function](tenant, workload.Functions, nil)
	if err := tenant.WaitForSync(); err != nil {
		return err
	}
	r.tenants.Put(tenant.Name(), table)
	return nil
}

// Remove drops a tenant's routes.
func (r *Router) Remove(namespace string) { r.tenants.Delete(namespace) }

func (r *Router) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	namespace, path, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/")
	path = "/" + path
	var trigger *v1.HTTPTrigger
	table := r.tenants.Get(namespace)
	if table != nil {
		trigger = table.trigger(path)
	}
	if trigger == nil {
		http.Error(w, "no such route", http.StatusNotFound)
		return
	}
	function := table.functions.Get(trigger.Spec.Function)
	if function == nil {
		http.Error(w, fmt.Sprintf("function %q does not exist", trigger.Spec.Function), http.StatusServiceUnavailable)
		return
	}

	// Calls in flight end with the tenant, and take their connections with them.
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(table.ctx, cancel)()
	address, err := r.locator.Locate(ctx, fscache.Function{
		Namespace: namespace, Name: function.Name, UID: function.UID, Executor: function.Spec.Executor,
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	r.proxyTo(address, path).ServeHTTP(w, req.WithContext(ctx))
}

// proxyTo forwards to /function, so that no trigger can reach a pod's own /specialize or /build.
func (r *Router) proxyTo(address, path string) http.Handler {
	return &httputil.ReverseProxy{
		Transport: r.transport,
		ErrorLog:  slog.NewLogLogger(r.log.Handler(), slog.LevelWarn),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL = &url.URL{Scheme: "http", Host: address, Path: "/function", RawQuery: p.Out.URL.RawQuery}
			p.Out.Host = ""
			p.Out.Header.Set("X-Fission-Path", path)
			p.SetXForwarded()
		},
		ErrorHandler: func(w http.ResponseWriter, req *http.Request, _ error) {
			if req.Context().Err() == nil {
				r.locator.Forget(req.Context(), address)
			}
			http.Error(w, "the function's pod did not answer", http.StatusBadGateway)
		},
	}
}
