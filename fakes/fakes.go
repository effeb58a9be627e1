package fakes

import (
	"context"
	"net/http"

	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/fakes"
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
	running, err := fakes.Start(ctx, config, fakes.Options{PodHandler: o.PodHandler})
	if err != nil {
		return nil, err
	}
	return running.Stop, nil
}

// DescribePod is the default [Options.PodHandler]. It answers every request with "namespace=NS pod=NAME image=IMAGE".
func DescribePod(w http.ResponseWriter, r *http.Request) { fakes.DescribePod(w, r) }
