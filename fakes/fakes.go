package fakes

import (
	"context"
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

// Options configure the fakes. The zero value gives the defaults.
type Options struct {
	// PodHandler answers the HTTP requests to all Pods, and is called concurrently. Three request headers say which Pod
	// was called: Kubechurn-Namespace, Kubechurn-Pod, and Kubechurn-Image for the image of its first container.
	// A panic in it ends the program. The default is [DescribePod].
	PodHandler http.Handler
}

// Start is [Options.Start] with the defaults.
func Start(ctx context.Context, config *rest.Config) (stop func(), err error) {
	return Options{}.Start(ctx, config)
}

// Start starts the fakes with an administrator's config. Cancelling ctx abandons the start, and means nothing once
// Start has returned. The fakes run until stop, which returns when they have ended and may be called again.
func (o Options) Start(ctx context.Context, config *rest.Config) (stop func(), err error) {
	if o.PodHandler == nil {
		o.PodHandler = http.HandlerFunc(DescribePod)
	}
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
	err = start(run, config, o)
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

func start(run *runner, config *rest.Config, options Options) error {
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
	startKubelet(run, typed, namespaces.terminating, options.PodHandler)
	return kinds.start()
}
