// Package fakes supplies what a bare API server, such as envtest's, lacks:
//
//   - a namespace controller, which empties a deleted namespace, honours finalizers and then lets it go;
//   - a garbage collector, which follows owner references;
//   - a kubelet, which turns each Deployment into Ready Pods that answer HTTP on 127.0.0.1.
//
// They cover custom resources whenever their definitions are installed. They delete objects and run no containers, so
// they are for throwaway control planes only.
package fakes

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

// Start starts the fakes with an administrator's config. Cancelling ctx abandons the start, and means nothing once
// Start has returned. The fakes run until stop, which returns when they have ended and may be called again.
func Start(ctx context.Context, config *rest.Config) (stop func(), err error) {
	config, dialer := ownConfig(config)
	// What goes wrong is retried, or shows in an object's status. None of it belongs on the caller's terminal.
	life, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	run := &runner{ctx: life}
	stop = func() {
		cancel()
		run.tasks.Wait()
		dialer.CloseAll()
	}
	detach := context.AfterFunc(ctx, cancel)
	err = start(run, config)
	if !detach() {
		err = ctx.Err()
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("start the fakes: %w", err)
	}
	return sync.OnceFunc(stop), nil
}

// ownConfig gives the fakes connections of their own, so that stopping can close them.
func ownConfig(config *rest.Config) (*rest.Config, *connrotation.Dialer) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter, config.Timeout = -1, nil, 0
	config.UserAgent = "kubechurn-fakes"
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil
	if config.Dial == nil {
		config.Dial = (&net.Dialer{}).DialContext
	}
	dialer := connrotation.NewDialer(config.Dial)
	config.Dial = dialer.DialContext
	return config, dialer
}

func start(run *runner, config *rest.Config) error {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	typed, err := kubernetes.NewForConfigAndClient(config, client)
	if err != nil {
		return err
	}
	untyped, err := metadata.NewForConfigAndClient(config, client)
	if err != nil {
		return err
	}
	objects := newGraph()
	kinds := &catalog{run: run, api: typed.Discovery().RESTClient(), client: untyped, graph: objects}
	namespaces, err := startNamespaceController(run, config, client, kinds, objects)
	if err != nil {
		return err
	}
	collector := startCollector(run, kinds, objects, namespaces.terminating)
	objects.onChange = func(before, after *object) {
		namespaces.observe(before, after)
		collector.observe(before, after)
	}
	startKubelet(run, typed, namespaces.terminating)
	return kinds.start()
}
