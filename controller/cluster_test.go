package controller

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubechurn/kubechurn/internal/controller/testkit"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

var _ manager.Runnable = (*Manager)(nil)

var configMaps = Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps")}

// TestConfig reaches the package's one control plane. It is exported for the example.
var TestConfig *rest.Config

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(testkit.Patience)
	SetDefaultEventuallyPollingInterval(testkit.Poll)
	c, err := cluster.Start(context.Background(), cluster.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = c.Stop() }()
	TestConfig = c.Config
	m.Run()
}

// rig is a manager on the real API server, with a label and a namespace name of its own.
type rig struct {
	*WithT
	*Manager
	t     *testing.T
	name  string
	wire  testkit.Wire
	admin kubernetes.Interface
	stop  func()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return &rig{WithT: NewWithT(t), t: t, name: "ns-" + rand.String(8), admin: kubernetes.NewForConfigOrDie(TestConfig)}
}

func (r *rig) start(options Options, subscribers ...Subscriber) {
	config := rest.CopyConfig(TestConfig)
	config.Wrap(r.wire.Wrap)
	options.Selector, options.Logger = r.name, slog.New(slog.DiscardHandler)
	var err error
	r.Manager, err = New(config, options, subscribers...)
	r.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(r.t.Context())
	stopped := make(chan struct{})
	go testkit.Owned(r.name, func() {
		defer close(stopped)
		if err := r.Start(ctx); err != nil {
			r.t.Error(err)
		}
	})
	r.stop = func() { cancel(); <-stopped }
	r.t.Cleanup(r.stop)
}

func (r *rig) create() types.UID {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.name, Labels: map[string]string{r.name: "x"}}}
	ns, err := r.admin.CoreV1().Namespaces().Create(r.t.Context(), ns, metav1.CreateOptions{})
	r.Expect(err).NotTo(HaveOccurred())
	return ns.UID
}

func (r *rig) label(value string) {
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, r.name, value)
	r.Expect(r.admin.CoreV1().Namespaces().Patch(r.t.Context(), r.name, types.MergePatchType, patch, metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
}

func (r *rig) delete() {
	r.Expect(r.admin.CoreV1().Namespaces().Delete(r.t.Context(), r.name, metav1.DeleteOptions{})).To(Succeed())
}

func (r *rig) put(name string, finalizers ...string) {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: finalizers}}
	r.Expect(r.admin.CoreV1().ConfigMaps(r.name).Create(r.t.Context(), object, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
}

func (r *rig) phase() Phase { return phases(r.Manager)[r.name] }

func (r *rig) get(path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	r.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
	return w
}

// listener is a subscriber that sends "+name" and "-name" for ConfigMaps that come and go.
func listener(name string, events chan<- string) Subscriber {
	return Subscriber{Name: name, Add: func(ctx context.Context, t *Tenant) error {
		Watch(t, configMaps, func(before, after *corev1.ConfigMap) {
			var event string
			if after == nil {
				event = "-" + before.Name
			} else {
				event = "+" + after.Name
			}
			select {
			case events <- event:
			case <-ctx.Done():
			}
		})
		return nil
	}}
}

func TestSubscribersShareAWatchThatEndsWithTheTenant(t *testing.T) {
	r := newRig(t)
	quick, never := make(chan string, 10), make(chan string)
	r.create()
	r.put("first")
	r.start(Options{}, listener("blocked", never), listener("quick", quick))
	r.Eventually(quick).Should(Receive(Equal("+first")))
	r.put("second")
	r.Eventually(quick).Should(Receive(Equal("+second")), "a blocked handler must not hold up another subscriber")
	r.Expect(r.wire.Open("/configmaps")).To(Equal(1))

	r.label("null")
	r.Eventually(r.Tenants).Should(BeEmpty())
	r.Expect(r.wire.Open("/configmaps")).To(BeZero())
	r.put("third")
	r.Consistently(quick).ShouldNot(Receive())

	r.label(`"x"`)
	r.Eventually(quick).Should(Receive(Equal("+third")))
	r.stop()
	r.Eventually(func() []string { return testkit.Goroutines(r.name) }).Should(BeEmpty())
	r.Expect(r.Start(t.Context())).To(MatchError(ContainSubstring("already started")))
}

func TestATerminatingNamespaceIsNoTenant(t *testing.T) {
	r := newRig(t)
	r.start(Options{}, listener("s", make(chan string, 10)))
	r.create()
	r.put("held", "example.com/hold")
	r.Eventually(r.phase).Should(Equal(Active))
	r.delete()
	r.Eventually(r.Tenants).Should(BeEmpty())
}

func TestARelistFindsARecreatedNamespace(t *testing.T) {
	r := newRig(t)
	r.start(Options{}, listener("s", make(chan string, 10)))
	r.create()
	r.Eventually(r.phase).Should(Equal(Active))

	r.wire.Set(testkit.Refuse("/namespaces?", http.StatusGone, ""))
	sent := r.wire.Sent("/namespaces?")
	r.wire.Cut("/namespaces?")
	r.Eventually(r.wire.Sent).WithArguments("/namespaces?").Should(BeNumerically(">", sent))
	r.delete()
	r.Eventually(func() error {
		_, err := r.admin.CoreV1().Namespaces().Get(t.Context(), r.name, metav1.GetOptions{})
		return err
	}).Should(MatchError(apierrors.IsNotFound, "NotFound"))
	uid := r.create()
	r.wire.Set(nil)
	r.Eventually(r.Tenants).Should(HaveExactElements(And(
		HaveField("UID", uid), HaveField("Incarnation", uint64(2)), HaveField("Phase", Active))))
}

func TestAFailedSyncNamesItsCauseAndIsRetried(t *testing.T) {
	r := newRig(t)
	r.wire.Set(testkit.Refuse("/namespaces", http.StatusForbidden, ""))
	r.start(Options{SyncDeadline: 100 * time.Millisecond}, listener("s", make(chan string, 10)))
	r.Eventually(r.get).WithArguments("/readyz").Should(And(HaveHTTPStatus(503), HaveHTTPBody(ContainSubstring("injected"))))
	r.Expect(r.get("/healthz")).To(HaveHTTPStatus(200))

	r.wire.Set(testkit.Refuse("/configmaps", http.StatusForbidden, ""))
	r.create()
	r.Eventually(r.Tenants).Should(HaveExactElements(HaveField("Err", MatchError(apierrors.IsForbidden, "Forbidden"))))
	r.Expect(r.get("/readyz")).To(HaveHTTPStatus(200))
	r.Expect(r.get("/tenants")).To(HaveHTTPBody(And(ContainSubstring(`"phase":"Failed"`), ContainSubstring("configmaps did not sync"))))
	r.Expect(r.get("/metrics")).To(HaveHTTPBody(ContainSubstring(`{namespace="%s"} 1`, r.name)))
	r.Expect(r.get("/debug/pprof/goroutine?debug=1")).To(HaveHTTPBody(ContainSubstring("goroutine profile")))

	r.wire.Set(nil)
	r.Eventually(r.phase).Should(Equal(Active))
	r.label("null")
	r.Eventually(r.get).WithArguments("/metrics").ShouldNot(HaveHTTPBody(ContainSubstring(r.name)))
}

func TestAListSlowerThanTheDeadlineStillCompletes(t *testing.T) {
	r := newRig(t)
	answer := make(chan struct{})
	var tries atomic.Int32
	r.wire.Set(func(req *http.Request, _ http.RoundTripper) (*http.Response, error) {
		if strings.Contains(req.URL.Path, "/configmaps") {
			select {
			case <-answer:
			case <-req.Context().Done():
			}
		}
		return nil, nil
	})
	s := listener("s", make(chan string, 10))
	s.Remove = func(*Tenant) {
		if tries.Add(1) == 3 {
			close(answer)
		}
	}
	r.start(Options{SyncDeadline: time.Millisecond, RetryDelay: time.Millisecond}, s)
	r.create()
	r.Eventually(r.phase).Should(Equal(Active))
	r.Expect(r.wire.Open("/configmaps")).To(Equal(1))
}

// The Retry-After outlasts the test's patience, so only an interrupted sleep passes.
func TestRemovalInterruptsASleepAfterA429(t *testing.T) {
	r := newRig(t)
	r.wire.Set(testkit.Refuse("/configmaps", http.StatusTooManyRequests, "600"))
	r.start(Options{SyncDeadline: time.Hour}, listener("s", nil))
	r.create()
	r.Eventually(r.wire.Sent).WithArguments("/configmaps").Should(Equal(1))
	r.Consistently(r.wire.Sent).WithArguments("/configmaps").Should(Equal(1))
	r.label("null")
	r.Eventually(r.Tenants, testkit.Patience/2).Should(BeEmpty())
}

func TestAServerWithoutStreamingListsIsListed(t *testing.T) {
	r := newRig(t)
	events := make(chan string, 10)
	r.wire.Set(testkit.Refuse("sendInitialEvents", http.StatusUnprocessableEntity, ""))
	r.create()
	r.put("first")
	r.start(Options{}, listener("s", events))
	r.Eventually(events).Should(Receive(Equal("+first")))
	r.Expect(r.admin.CoreV1().ConfigMaps(r.name).Delete(t.Context(), "first", metav1.DeleteOptions{})).To(Succeed())
	r.Eventually(events).Should(Receive(Equal("-first")))
}

func TestWatchingTheWrongTypeFailsTheSubscriber(t *testing.T) {
	r := newRig(t)
	r.create()
	r.put("first")
	r.start(Options{}, Subscriber{Name: "s", Add: func(_ context.Context, t *Tenant) error {
		Watch(t, configMaps, func(_, _ *corev1.Secret) {})
		return nil
	}})
	r.Eventually(r.Tenants).Should(HaveExactElements(HaveField("Err", MatchError(ContainSubstring("is *v1.ConfigMap, not *v1.Secret")))))
}
