package apiclient

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/controller/testkit"
)

func TestAThousandWatchesAtOnceCauseNoDialStorm(t *testing.T) {
	const watches, streamLimit = 1000, 100
	g := NewWithT(t)
	var dialed, open atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	server.EnableHTTP2 = true
	server.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: streamLimit}
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			dialed.Add(1)
			open.Add(1)
		case http.StateClosed:
			open.Add(-1)
		}
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	client, err := New(&rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}, scheme.Scheme)
	g.Expect(err).NotTo(HaveOccurred())

	var group errgroup.Group
	for i := range watches {
		group.Go(func() error {
			stream, err := client.In(fmt.Sprint("ns-", i), corev1.SchemeGroupVersion.WithResource("pods")).WatchWithContext(t.Context(), metav1.ListOptions{})
			if err == nil {
				t.Cleanup(stream.Stop)
			}
			return err
		})
	}
	g.Expect(group.Wait()).To(Succeed())
	t.Log("connections dialed:", dialed.Load())
	g.Expect(dialed.Load()).To(BeNumerically(">=", watches/streamLimit))
	g.Expect(dialed.Load()).To(BeNumerically("<", watches/10))

	client.Close()
	g.Eventually(open.Load, testkit.Patience, testkit.Poll).Should(BeZero())
}

func TestAWatchThatIsCutBeforeItsAnswerIsAnError(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(server.Close)
	client, err := New(&rest.Config{Host: server.URL}, scheme.Scheme)
	g.Expect(err).NotTo(HaveOccurred())
	defer client.Close()
	pods := client.In("team-a", corev1.SchemeGroupVersion.WithResource("pods"))
	g.Expect(pods.WatchWithContext(t.Context(), metav1.ListOptions{})).Error().To(MatchError(errNoAnswer))
}
