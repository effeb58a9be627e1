package specimen

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// part changes a controller's hooks before it starts.
type part func(*controller)

type controller struct {
	// ctx lasts as long as the process. stop ends it, and Run returns the cause.
	ctx   context.Context
	stop  context.CancelCauseFunc
	group sync.WaitGroup

	settings settings
	config   *rest.Config
	client   kubernetes.Interface
	dynamic  dynamic.Interface
	log      *slog.Logger
	series   *prometheus.GaugeVec

	// listed is closed once the namespaces that existed at start have been observed.
	listed  chan struct{}
	mu      sync.RWMutex
	tenants map[string]*tenant

	hooks
}

// hooks are the seams at which specimens differ.
type hooks struct {
	// mayStart blocks until the controller may work, or returns false when the process ends first.
	mayStart func() bool
	// followNamespaces calls observe and forget, from one goroutine, until the process ends.
	followNamespaces func()
	// background tasks run until the process ends.
	background []func()

	observe    func(*corev1.Namespace)
	forget     func(deleted any)
	same       func(*tenant, *corev1.Namespace) bool
	join       func(*tenant)
	leave      func(*tenant)
	dropSeries func(*tenant)

	// serve is a tenant's goroutine: it opens a view, waits for it to fill, and works.
	serve func(*tenant)
	open  func(context.Context, *tenant) *view
	work  func(*tenant)

	sync   func(ctx context.Context, t *tenant, input *corev1.ConfigMap) error
	create func(ctx context.Context, echo *corev1.Secret) error
	update func(ctx context.Context, have, want *corev1.Secret) error
	// isCached says whether the cache has a Secret of that one's name.
	isCached func(*corev1.Secret) bool
	// heeds says whether an informer's event is worth queueing. before is nil for a new object, and after for a deleted one.
	heeds func(before, after any) bool
	retry func(t *tenant, name string, err error)

	routed func(namespace, name string) bool
	// admit is set where there is a webhook, whose refusal it returns.
	admit func(context.Context, *admissionv1.AdmissionRequest) error
}

// newController returns a controller that lacks only a base, which sets open.
func newController(ctx context.Context, config *rest.Config) (*controller, error) {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c := &controller{
		config:  config,
		client:  client,
		dynamic: untyped,
		log:     slog.New(slog.NewTextHandler(os.Stderr, nil)),
		series: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "echo_tenant_joined_timestamp_seconds",
			Help: "When the tenant joined.",
		}, []string{"namespace"}),
		listed:  make(chan struct{}),
		tenants: map[string]*tenant{},
	}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	c.hooks = hooks{
		mayStart:         func() bool { return true },
		followNamespaces: c.informOnNamespaces,
		observe:          c.reconcileMembership,
		forget:           c.endMembership,
		same:             func(t *tenant, ns *corev1.Namespace) bool { return t.uid == ns.UID },
		join:             c.startTenant,
		leave:            c.stopTenant,
		dropSeries:       func(t *tenant) { c.series.DeleteLabelValues(t.name) },
		serve:            c.serveTenant,
		work:             c.drainQueue,
		sync:             c.ensureEcho,
		create:           c.createEcho,
		update:           c.updateEcho,
		isCached:         c.isInTenantsView,
		heeds:            func(_, _ any) bool { return true },
		retry:            func(t *tenant, name string, _ error) { t.queue.AddRateLimited(name) },
		routed:           func(namespace, name string) bool { return c.tenant(namespace).input(name) != nil },
	}
	return c, nil
}

// afterJoin runs f on the namespace goroutine whenever a tenant has been started.
func (c *controller) afterJoin(f func(*tenant)) {
	join := c.join
	c.join = func(t *tenant) {
		join(t)
		f(t)
	}
}

// afterLeave runs f on the namespace goroutine whenever a tenant has been stopped.
func (c *controller) afterLeave(f func(*tenant)) {
	leave := c.leave
	c.leave = func(t *tenant) {
		leave(t)
		f(t)
	}
}

// await reports whether done was closed before ctx ended.
func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// scratchFile opens a file that needs no removal. It is closed with the process's context at the latest, which also
// keeps the garbage collector from closing it earlier.
func (c *controller) scratchFile(pattern string) (*os.File, error) {
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(c.ctx, func() { _ = file.Close() })
	return file, os.Remove(file.Name())
}

// drainConcurrently gives each object a goroutine, so that a write that hangs in one namespace holds up no other.
func (c *controller) drainConcurrently(queue workqueue.TypedRateLimitingInterface[cache.ObjectName], reconcile func(cache.ObjectName) error) {
	context.AfterFunc(c.ctx, queue.ShutDown)
	for {
		name, shutDown := queue.Get()
		if shutDown {
			return
		}
		c.group.Go(func() {
			defer queue.Done(name)
			if err := reconcile(name); err != nil {
				c.log.Warn("reconcile failed", "object", name, "error", err)
				queue.AddRateLimited(name)
				return
			}
			queue.Forget(name)
		})
	}
}
