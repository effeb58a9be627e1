// Package fakes implements the public package of that name, whose comment describes it. It adds shortcuts through etcd,
// for a control plane that kubechurn itself has started.
package fakes

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

// Options configure the fakes.
type Options struct {
	// PodHandler answers the HTTP requests to all Pods. The default is DescribePod.
	PodHandler http.Handler
	// Exec answers the commands that are run in Pods. By default each prints nothing and succeeds.
	Exec func(Command) Answer
	// EtcdURL, if set, is the API server's etcd. One look at its keys then takes the place of a list of every kind.
	EtcdURL string
}

// Fakes are the running namespace controller, garbage collector, Deployment controller and node.
type Fakes struct {
	// Stop returns when they have ended. It may be called again.
	Stop        func()
	namespaces  *namespaceController
	addresses   addresses
	failures    failures
	kubelet     *kubelet
	deployments *deploymentController
}

// Start starts the fakes with an administrator's config. Cancelling ctx abandons the start, and means nothing once
// Start has returned.
func Start(ctx context.Context, config *rest.Config, options Options) (*Fakes, error) {
	if options.PodHandler == nil {
		options.PodHandler = http.HandlerFunc(DescribePod)
	}
	if options.Exec == nil {
		options.Exec = func(Command) Answer { return Answer{} }
	}
	config, dialer := ownConfig(config)
	// What goes wrong is retried, or shows in an object's status. None of it belongs on the caller's terminal.
	life, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	run := &runner{ctx: life}
	f := &Fakes{Stop: sync.OnceFunc(func() {
		cancel()
		run.tasks.Wait()
		dialer.CloseAll()
	})}
	detach := context.AfterFunc(ctx, cancel)
	err := f.start(run, config, options)
	if !detach() {
		err = ctx.Err()
	}
	if err != nil {
		f.Stop()
		return nil, fmt.Errorf("start the fakes: %w", err)
	}
	return f, nil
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

func (f *Fakes) start(run *runner, config *rest.Config, options Options) error {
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
	var storage *etcd
	if options.EtcdURL != "" {
		storage = &etcd{url: options.EtcdURL, client: &http.Client{Transport: &http.Transport{DialContext: config.Dial}}}
	}
	namespaces, err := startNamespaceController(run, config, client, kinds, storage)
	if err != nil {
		return err
	}
	f.namespaces = namespaces
	collector := startCollector(run, kinds, objects, namespaces.terminating)
	objects.onChange = func(before, after *object) {
		namespaces.observe(before, after)
		collector.observe(before, after)
	}
	kubeletPort, err := serveKubeletAPI(run, func(command Command) Answer {
		if f.failures.in(command.Namespace).Crashes {
			return Answer{Stderr: "container is not running", ExitCode: 1}
		}
		return options.Exec(command)
	})
	if err != nil {
		return err
	}
	if err := errors.Join(registerNode(run.ctx, typed, kubeletPort), createDefaultClass(run.ctx, typed)); err != nil {
		return err
	}
	f.deployments = startDeploymentController(run, typed, namespaces.terminating, options.PodHandler, &f.addresses, &f.failures)
	f.kubelet = startKubelet(run, typed, namespaces.terminating, &f.addresses, &f.failures, f.deployments.observePod)
	return kinds.start()
}
