// Package platform assembles the reference controller from its parts, and runs it.
package platform

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/controller"
	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/apiclient"
	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

// TenantSelector selects the namespaces that are tenants.
const TenantSelector = "fission.io/managed=true"

// The components, each of which can run in a process of its own.
const (
	Executor   = "executor"
	BuilderMgr = "buildermgr"
	Router     = "router"
)

// Components returns the names of all components.
func Components() []string { return []string{Executor, BuilderMgr, Router} }

// Options configure the platform. None has a default here.
type Options struct {
	Components []string
	// Lifecycle needs a Logger. Its Selector and Scheme are filled in.
	Lifecycle controller.Options

	AdminListen  string
	RouterListen string
	// ExecutorListen is used when the router runs elsewhere, and ExecutorURL when the executor does.
	ExecutorListen string
	ExecutorURL    string

	ColdStartWait  time.Duration
	ReaperInterval time.Duration
	IdleTimeout    time.Duration
}

func (o Options) has(component string) bool { return slices.Contains(o.Components, component) }

// Parts is the subscribers of each component. A component that runs elsewhere has none.
type Parts struct {
	Executors, Builders, Routers []tenancy.Subscriber
}

// All returns every part.
func (p Parts) All() []tenancy.Subscriber { return slices.Concat(p.Executors, p.Builders, p.Routers) }

// Plan is a platform before it runs, when its pieces can still be swapped.
type Plan struct {
	Options
	API   *apiclient.Client
	Cache fscache.Interface
	// Arrange turns the parts into the subscribers of the lifecycle manager.
	Arrange func(Parts) []tenancy.Subscriber

	config *rest.Config
}

// NewPlan returns the plan of the platform as it is meant to be. It makes no request.
func NewPlan(config *rest.Config, options Options) (*Plan, error) {
	options.Lifecycle.Selector, options.Lifecycle.Scheme = TenantSelector, NewScheme()
	api, err := apiclient.New(config, options.Lifecycle.Scheme)
	if err != nil {
		return nil, err
	}
	return &Plan{Options: options, API: api, Cache: fscache.New(), Arrange: Parts.All, config: config}, nil
}

// NewScheme returns the types that the platform reads and writes.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(corev1.AddToScheme(scheme))
	utilruntime.Must(appsv1.AddToScheme(scheme))
	v1.AddToScheme(scheme)
	return scheme
}
