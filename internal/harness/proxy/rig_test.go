package proxy_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Faults aim at the subject. The witness shows that an event has had time to get through the proxy.
const (
	subject = "subject"
	witness = "witness"
)

const patience = 90 * time.Second

// wire is one way of talking to the API server.
type wire struct{ http1, protobuf, streaming bool }

func (w wire) String() string {
	return pick(w.http1, "http1", "http2") + "-" + pick(w.protobuf, "protobuf", "json") + pick(w.streaming, "-streaming", "")
}

func pick[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func overProtocols(t *testing.T, test func(*rig)) {
	over(t, test, wire{}, wire{http1: true})
}

func overEncodings(t *testing.T, test func(*rig)) {
	over(t, test, wire{}, wire{http1: true}, wire{protobuf: true}, wire{http1: true, protobuf: true})
}

func overEveryWire(t *testing.T, test func(*rig)) {
	var wires []wire
	for bits := range 8 {
		wires = append(wires, wire{http1: bits&1 != 0, protobuf: bits&2 != 0, streaming: bits&4 != 0})
	}
	over(t, test, wires...)
}

func over(t *testing.T, test func(*rig), wires ...wire) {
	t.Parallel()
	for _, w := range wires {
		t.Run(w.String(), func(t *testing.T) {
			t.Parallel()
			test(newRig(t, w))
		})
	}
}

// rig is a proxy, a namespace and clients. When its test ends, it checks the rules that every ledger must keep.
type rig struct {
	*WithT
	wire
	eventLog
	t         testing.TB
	ctx       context.Context
	proxy     *proxy.Proxy
	namespace string
	// maps goes through the proxy as the subject, and direct does not.
	maps, direct typedv1.ConfigMapInterface
	dials        atomic.Int64
}

func newRig(t testing.TB, w wire, adjust ...func(*proxy.Options)) *rig {
	r := &rig{WithT: NewWithT(t), wire: w, t: t}
	r.SetDefaultEventuallyTimeout(patience)
	r.SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	t.Cleanup(cancel)
	r.ctx = ctx

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "proxy-"}}
	namespace, err := shared.Typed.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	r.Expect(err).NotTo(HaveOccurred())
	r.namespace = namespace.Name

	options := proxy.Options{Upstream: shared.upstream, Processes: []string{subject, witness}, HTTP1: w.http1, Record: r.record}
	for _, change := range adjust {
		change(&options)
	}
	r.proxy, err = proxy.Start(options)
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		r.proxy.Close()
		r.Expect(r.brokenRules()).To(BeEmpty())
	})
	r.maps, r.direct = r.client(r.config(subject)).ConfigMaps(r.namespace), shared.Typed.CoreV1().ConfigMaps(r.namespace)
	return r
}

// config gives each client its own connections, and fails the test unless they use the rig's wire.
func (r *rig) config(process string) *rest.Config {
	url, ca := r.proxy.Endpoint(process)
	config := &rest.Config{Host: url, BearerToken: shared.token, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
	config.ContentType = pick(r.protobuf, runtime.ContentTypeProtobuf, runtime.ContentTypeJSON)
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		r.dials.Add(1)
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripFunc(func(request *http.Request) (*http.Response, error) {
			answer, err := next.RoundTrip(request)
			if err == nil && answer.StatusCode == http.StatusOK {
				contentType := answer.Header.Get("Content-Type")
				if (answer.ProtoMajor == 1) != r.http1 || strings.Contains(contentType, "protobuf") != r.protobuf {
					r.t.Errorf("wanted %s, got %s over %s", r.wire, contentType, answer.Proto)
				}
			}
			return answer, err
		})
	})
	return config
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (r *rig) client(config *rest.Config) *typedv1.CoreV1Client {
	client, err := typedv1.NewForConfig(config)
	r.Expect(err).NotTo(HaveOccurred())
	return client
}

// arm aims a fault at the subject, under the name "f" unless it has one.
func (r *rig) arm(f scenario.Fault, verbs ...string) {
	r.t.Helper()
	f.Name = pick(f.Name == "", "f", f.Name)
	f.Match.Process, f.Match.Verbs = subject, verbs
	r.Expect(r.proxy.Arm(f)).To(Succeed())
}

func (r *rig) openGap() (closeGap func()) {
	return r.proxy.OpenGap("f", scenario.Match{Process: subject, Namespace: r.namespace})
}

// awaitLife waits until the life of fault "f" so far is as given, such as "armed hit ended".
func (r *rig) awaitLife(want string) {
	r.t.Helper()
	r.Eventually(func() string { return r.life("f") }).Should(Equal(want))
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// put creates ConfigMaps behind the proxy's back.
func (r *rig) put(names ...string) {
	r.t.Helper()
	for _, name := range names {
		r.Expect(r.direct.Create(r.ctx, configMap(name), metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	}
}

func (r *rig) remove(name string) {
	r.t.Helper()
	r.Expect(r.direct.Delete(r.ctx, name, metav1.DeleteOptions{})).To(Succeed())
}

func (r *rig) stored() (names []string) {
	list, err := r.direct.List(r.ctx, metav1.ListOptions{})
	r.Expect(err).NotTo(HaveOccurred())
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

func (r *rig) create(ctx context.Context, name string) error {
	_, err := r.maps.Create(ctx, configMap(name), metav1.CreateOptions{})
	return err
}

func (r *rig) get(name string) error {
	_, err := r.maps.Get(r.ctx, name, metav1.GetOptions{})
	return err
}

func (r *rig) createInBackground(ctx context.Context, name string) <-chan error {
	done := make(chan error, 1)
	go func() { done <- r.create(ctx, name) }()
	return done
}

func (r *rig) awaitNoOpenWatch() {
	r.t.Helper()
	r.Eventually(r.openWatches).Should(BeZero())
}

func numbered(prefix string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(prefix, i))
	}
	slices.Sort(names)
	return names
}
