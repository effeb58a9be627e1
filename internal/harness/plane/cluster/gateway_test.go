package cluster

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/fakes"
)

func TestTheAPIServerReachesAPodOnlyThroughTheGateway(t *testing.T) {
	g, pods := NewWithT(t), shared.Typed.CoreV1().Pods(metav1.NamespaceDefault)
	shared.fakes.UseClusterAddresses(true)
	defer shared.fakes.UseClusterAddresses(false)
	pod, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "proxied"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(pods.Delete(t.Context(), "proxied", metav1.DeleteOptions{})).To(Succeed()) }()
	g.Expect(shared.await(t.Context(), "an address", func(ctx context.Context) (bool, error) {
		pod, err = pods.Get(ctx, "proxied", metav1.GetOptions{})
		return pod.Status.PodIP != "", err
	})).To(Succeed())
	g.Expect(fakes.ClusterPods.Contains(netip.MustParseAddr(pod.Status.PodIP))).To(BeTrue())

	behind := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, r.URL.Path) }))
	defer behind.Close()
	asked := make(chan string, 1)
	defer shared.Route(func(_ context.Context, host string, port int) (net.Conn, error) {
		asked <- fmt.Sprint(host, ":", port)
		return net.Dial("tcp", behind.Listener.Addr().String())
	})()
	g.Expect(pods.ProxyGet("http", "proxied", "8080", "/hello", nil).DoRaw(t.Context())).To(HaveSuffix("/hello"))
	g.Expect(asked).To(Receive(Equal(pod.Status.PodIP + ":8080")))
}
