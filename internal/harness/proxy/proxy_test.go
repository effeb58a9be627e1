package proxy_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func (r *rig) send(client *http.Client, method, url string) {
	request, err := http.NewRequestWithContext(r.ctx, method, url, nil)
	r.Expect(err).NotTo(HaveOccurred())
	answer, err := client.Do(request)
	r.Expect(err).NotTo(HaveOccurred())
	_ = answer.Body.Close()
}

type countingServer struct {
	*httptest.Server
	connections atomic.Int64
}

// standIn takes the API server's place, for what a real one cannot be made to do or to tell.
func standIn(t *testing.T, handler http.HandlerFunc) (*countingServer, func(*proxy.Options)) {
	server := &countingServer{Server: httptest.NewUnstartedServer(handler)}
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			server.connections.Add(1)
		}
	}
	server.EnableHTTP2 = true
	server.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: 100}
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	config := rest.CopyConfig(shared.Config)
	config.Host, config.BearerToken = server.URL, "the harness's own"
	config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	upstream, err := proxy.NewUpstream(config)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(upstream.Close)
	return server, func(options *proxy.Options) { options.Upstream = upstream }
}

func TestNothingIsGrantedWithoutCredentials(t *testing.T) {
	overProtocols(t, func(r *rig) {
		for token, refuser := range map[string]string{"": "kubechurn proxy", "wrong": "Unauthorized"} {
			config := r.config(subject)
			r.Expect(config.Host).To(HavePrefix("https://127.0.0.1:"))
			config.BearerToken = token
			_, err := r.client(config).ConfigMaps(r.namespace).List(r.ctx, from(""))
			r.Expect(err).To(And(Satisfy(apierrors.IsUnauthorized), MatchError(HavePrefix(refuser))))
		}
		r.Expect(r.responses()).To(Equal([]history.Response{{Status: 401}, {Status: 401}}))
	})
}

func TestOnlyTheCallersCredentialsGoUpstream(t *testing.T) {
	t.Parallel()
	arrived := make(chan *http.Request, 1)
	_, inFront := standIn(t, func(w http.ResponseWriter, r *http.Request) {
		arrived <- r
		w.WriteHeader(http.StatusNotFound)
	})
	r := newRig(t, wire{}, inFront)
	r.Expect(r.get("a")).To(Satisfy(apierrors.IsNotFound))
	request := <-arrived
	r.Expect(request.TLS.PeerCertificates).To(BeEmpty())
	r.Expect(request.Header.Values("Authorization")).To(ConsistOf("Bearer " + shared.token))
	r.Expect(request.Header).NotTo(HaveKey("Accept-Encoding"))
}

func TestAPIServerThatDoesNotAnswerIsABadGateway(t *testing.T) {
	t.Parallel()
	_, inFront := standIn(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	r := newRig(t, wire{}, inFront)
	r.Expect(r.get("a")).To(MatchError(ContainSubstring("the API server did not answer")))
	r.Expect(r.maps.Watch(r.ctx, from(""))).Error().To(Satisfy(apierrors.IsInternalError))
	r.Expect(r.responses()).To(Equal([]history.Response{{Status: 502}, {Status: 502}}))
}

func TestWatchInAnUnknownEncodingIsRefused(t *testing.T) {
	t.Parallel()
	_, inFront := standIn(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "application/cbor-seq") })
	r := newRig(t, wire{}, inFront)
	r.Expect(r.maps.Watch(r.ctx, from(""))).Error().To(Satisfy(apierrors.IsNotAcceptable))
}

func TestFollowedLogIsNotBuffered(t *testing.T) {
	t.Parallel()
	_, inFront := standIn(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "hello")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	r := newRig(t, wire{}, inFront)
	log, err := r.client(r.config(subject)).RESTClient().Get().AbsPath("/api/v1/namespaces/x/pods/p/log").Stream(r.ctx)
	r.Expect(err).NotTo(HaveOccurred())
	defer log.Close()
	r.Expect(io.ReadAll(io.LimitReader(log, 5))).To(BeEquivalentTo("hello"))
}

func TestManyWatchesAtOnceShareFewUpstreamConnections(t *testing.T) {
	t.Parallel()
	server, inFront := standIn(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	r := newRig(t, wire{}, inFront, func(options *proxy.Options) { options.MaxStreams = 1000 })
	r.watch(from("1"))
	var opening errgroup.Group
	for range 349 {
		opening.Go(func() error { _, err := r.maps.Watch(r.ctx, from("1")); return err })
	}
	r.Expect(opening.Wait()).To(Succeed())
	r.Expect(r.openWatches()).To(Equal(350))
	r.Expect(r.dials.Load()).To(BeEquivalentTo(1))
	r.Expect(server.connections.Load()).To(BeEquivalentTo(4))
}

func TestStreamLimitMakesTheSubjectDialAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, wire{}, func(options *proxy.Options) { options.MaxStreams = 2 })
	for range 5 {
		r.watch(from(""))
	}
	r.Expect(r.dials.Load()).To(BeEquivalentTo(3))
}

func (r *rig) occupyConnections(n int) {
	for range n {
		r.Expect(r.client(r.config(subject)).ConfigMaps(r.namespace).Watch(r.ctx, from(""))).Error().NotTo(HaveOccurred())
	}
}

func TestCloseIdleSparesConnectionsInUse(t *testing.T) {
	overProtocols(t, func(r *rig) {
		w := r.listAndWatch()
		r.occupyConnections(2)
		idle := r.client(r.config(subject)).ConfigMaps(r.namespace)
		r.Expect(idle.List(r.ctx, from(""))).Error().NotTo(HaveOccurred())
		// The client has its answer a moment before the server takes the connection for idle.
		r.Eventually(r.proxy.CloseIdle).Should(Equal(1))
		r.Expect(r.proxy.CloseIdle()).To(BeZero())
		dials := r.dials.Load()
		r.Expect(idle.List(r.ctx, from(""))).Error().NotTo(HaveOccurred())
		r.Expect(r.dials.Load()).To(Equal(dials + 1))
		r.put("a")
		r.expectEvents(w, "ADDED a")
	})
}

func TestCloseIdleClosesAConnectionThatWasNeverUsed(t *testing.T) {
	t.Parallel()
	r := newRig(t, wire{http1: true})
	config, err := rest.TLSConfigFor(r.config(subject))
	r.Expect(err).NotTo(HaveOccurred())
	conn, err := tls.Dial("tcp", strings.TrimPrefix(r.config(subject).Host, "https://"), config)
	r.Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	r.Eventually(r.proxy.CloseIdle).Should(Equal(1))
	r.Expect(io.ReadAll(conn)).To(BeEmpty())
}

func TestCloseIdleBreaksNoWriteOverHTTP2(t *testing.T) {
	t.Parallel()
	r := newRig(t, wire{})
	r.occupyConnections(3)
	var closing sync.WaitGroup
	defer closing.Wait()
	names := numbered("m", 20)
	for _, name := range names {
		r.Expect(r.create(r.ctx, name)).To(Succeed())
		closing.Go(func() { r.proxy.CloseIdle() })
	}
	r.Expect(r.stored()).To(Equal(names))
	r.Expect(r.requests()).To(HaveLen(3 + len(names)))
}

func TestCloseIdleSparesAFewHTTP2Connections(t *testing.T) {
	t.Parallel()
	r := newRig(t, wire{})
	r.Expect(r.create(r.ctx, "a")).To(Succeed())
	r.Consistently(r.proxy.CloseIdle, "100ms").Should(BeZero())
}

func TestCloseLeavesNothingBehind(t *testing.T) {
	for _, w := range []wire{{}, {http1: true}} {
		upstream, err := proxy.NewUpstream(shared.Config)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(shared.Typed.Discovery().ServerVersion()).Error().NotTo(HaveOccurred())
		before := goleak.IgnoreCurrent()

		r := newRig(t, w, func(options *proxy.Options) { options.Upstream = upstream })
		open, stalled := r.listAndWatch(), r.watch(from(""))
		r.arm(scenario.Fault{Name: "stall", Watch: scenario.WatchStall, After: 1})
		r.arm(scenario.Fault{Hang: true, For: patience}, "create")
		held := r.createInBackground(r.ctx, "a")
		r.awaitLife("armed hit")
		r.proxy.Close()
		r.Expect(r.brokenRules()).To(BeEmpty())
		upstream.Close()

		r.Expect(<-held).NotTo(Succeed())
		r.Expect(r.stored()).To(BeEmpty())
		open.Stop()
		stalled.Stop()
		r.Eventually(func() error { return goleak.Find(before) }).Should(Succeed())
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	g.Expect(proxy.Start(proxy.Options{})).Error().To(MatchError(ContainSubstring("needs an Upstream")))
	twice := proxy.Options{Upstream: shared.upstream, Record: func(history.Event) {}, Processes: []string{"a", "a"}}
	g.Expect(proxy.Start(twice)).Error().To(MatchError(ContainSubstring(`"a": it is named twice`)))
	g.Expect(proxy.NewUpstream(&rest.Config{Host: "http://127.0.0.1"})).Error().To(MatchError(ContainSubstring("does not serve TLS")))
}
