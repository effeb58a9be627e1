package main

import (
	"context"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const tenantLabel = "example.com/tenant"

// tenants reconciles namespaces: it runs a cache and a controller for each one while it is a tenant.
type tenants struct {
	manager ctrl.Manager
	// ctx is the parent of each tenant's context, which must outlast the Reconcile call that makes it.
	ctx    context.Context
	cancel context.CancelFunc
	group  sync.WaitGroup
	// running needs no lock, since the controller has one worker.
	running map[string]tenant
}

type tenant struct {
	// uid tells a re-created namespace from its predecessor.
	uid  types.UID
	stop context.CancelFunc
}

func newTenants(ctx context.Context, manager ctrl.Manager) *tenants {
	ctx, cancel := context.WithCancel(ctx)
	return &tenants{manager: manager, ctx: ctx, cancel: cancel, running: map[string]tenant{}}
}

func (t *tenants) stop() {
	t.cancel()
	t.group.Wait()
}

// Reconcile never waits for a tenant, so one that cannot sync holds up no other.
func (t *tenants) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var namespace corev1.Namespace
	if err := t.manager.GetClient().Get(ctx, request.NamespacedName, &namespace); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	member := namespace.Labels[tenantLabel] == "true" && namespace.DeletionTimestamp == nil

	if current, ok := t.running[request.Name]; ok {
		if member && current.uid == namespace.UID {
			return ctrl.Result{}, nil
		}
		current.stop()
		delete(t.running, request.Name)
	}
	if member {
		t.running[request.Name] = tenant{uid: namespace.UID, stop: t.start(request.Name)}
	}
	return ctrl.Result{}, nil
}

// start serves a namespace until stop is called, and begins again after a failure such as a cache that never syncs.
func (t *tenants) start(namespace string) (stop context.CancelFunc) {
	ctx, stop := context.WithCancel(t.ctx)
	t.group.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			if err := t.serve(ctx, namespace); err != nil && ctx.Err() == nil {
				t.manager.GetLogger().Error(err, "Tenant failed", "namespace", namespace)
			}
		}, time.Second)
	})
	return stop
}

func (t *tenants) serve(ctx context.Context, namespace string) error {
	objects, err := cache.New(t.manager.GetConfig(), cache.Options{
		HTTPClient: t.manager.GetHTTPClient(),
		Scheme:     t.manager.GetScheme(),
		Mapper:     t.manager.GetRESTMapper(),
		// DefaultNamespaces would leave two goroutines for each informer that is stopped before it has synced.
		DefaultFieldSelector: fields.OneTermEqualSelector("metadata.namespace", namespace),
		ByObject: map[client.Object]cache.ByObject{
			&corev1.ConfigMap{}: {Label: labels.SelectorFromSet(labels.Set{echoLabel: "input"})},
			&corev1.Secret{}:    {Label: labels.SelectorFromSet(labels.Set{echoLabel: "output"})},
		},
	})
	if err != nil {
		return err
	}
	echoes, err := newEchoController(t.manager, objects)
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	cacheCtx := ctx
	if os.Getenv("PLANTED_BUG") == "1" {
		// The planted bug: the cache lives as long as the operator, as it would after manager.Add(objects).
		cacheCtx = t.ctx
	}
	group.Go(func() error { return objects.Start(cacheCtx) })
	group.Go(func() error { return echoes.Start(ctx) })
	return group.Wait()
}
