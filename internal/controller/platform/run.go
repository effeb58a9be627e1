package platform

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/buildermgr"
	"github.com/kubechurn/kubechurn/internal/controller/executor"
	"github.com/kubechurn/kubechurn/internal/controller/router"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

const (
	readHeaderTimeout = 30 * time.Second
	idleConnTimeout   = 90 * time.Second
)

// task runs until its context ends.
type task func(ctx context.Context) error

// Run runs the platform until ctx ends or a server fails. It leaves nothing running.
func (p *Plan) Run(ctx context.Context) error {
	defer p.API.Close()
	parts, tasks, servers := p.assemble()
	var subscribers []controller.Subscriber
	for _, part := range p.Arrange(parts) {
		subscribers = append(subscribers, tenancy.Subscribe(part))
	}
	manager, err := controller.New(p.config, p.Lifecycle, subscribers...)
	if err != nil {
		return err
	}
	// Every address is bound first, so that the platform is never ready before it can be reached.
	for _, s := range append(servers, server{"admin", p.AdminListen, manager.Handler()}) {
		listener, err := net.Listen("tcp", s.address)
		if err != nil {
			return fmt.Errorf("%s server: %w", s.name, err)
		}
		defer listener.Close()
		tasks = append(tasks, func(ctx context.Context) error { return s.serve(ctx, listener, p.Lifecycle.Logger) })
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, run := range append(tasks, manager.Start) {
		group.Go(func() error { return run(ctx) })
	}
	return group.Wait()
}

func (p *Plan) assemble() (parts Parts, tasks []task, servers []server) {
	deps := workload.Deps{API: p.API, Pods: workload.NewPodClient(), Log: p.Lifecycle.Logger}
	var locator router.Locator = executor.NewRemote(p.ExecutorURL, p.ColdStartWait)
	if p.has(Executor) {
		executors := executor.NewSet(deps, p.Cache, p.ColdStartWait)
		parts.Executors, locator = executors.Subscribers(), executors
		tasks = append(tasks, func(ctx context.Context) error {
			executors.Reap(ctx, p.ReaperInterval, p.IdleTimeout)
			return nil
		})
		if !p.has(Router) {
			servers = append(servers, server{Executor, p.ExecutorListen, executors.Handler()})
		}
	}
	if p.has(BuilderMgr) {
		parts.Builders = buildermgr.Subscribers(deps)
	}
	if p.has(Router) {
		r := router.New(locator, deps.Log)
		parts.Routers = []tenancy.Subscriber{r}
		servers = append(servers, server{Router, p.RouterListen, r})
	}
	return parts, tasks, servers
}

type server struct {
	name, address string
	handler       http.Handler
}

func (s server) serve(ctx context.Context, listener net.Listener, log *slog.Logger) error {
	log.Info("Listening", "server", s.name, "address", listener.Addr().String())
	httpServer := &http.Server{
		Handler:           s.handler,
		ReadHeaderTimeout: readHeaderTimeout,
		IdleTimeout:       idleConnTimeout,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	// There is nothing to drain: calls end with their tenants, which end with ctx.
	defer httpServer.Close()
	defer context.AfterFunc(ctx, func() { httpServer.Close() })()
	if err := httpServer.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("%s server: %w", s.name, err)
	}
	return nil
}
