package cluster

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestTheGatewayFindsAWebhooksServiceByNameAndByClusterIP(t *testing.T) {
	g, services := NewWithT(t), shared.Typed.CoreV1().Services(metav1.NamespaceDefault)
	service, err := services.Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "hooks"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
	}, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(services.Delete(t.Context(), service.Name, metav1.DeleteOptions{})).To(Succeed()) }()
	asked := make(chan string, 1)
	defer shared.RouteServices(func(_ context.Context, name types.NamespacedName, port int) (net.Conn, error) {
		asked <- fmt.Sprint(name, ":", port)
		near, far := net.Pipe()
		return near, far.Close()
	})()

	// The host is only text in a request to the gateway, which is on loopback.
	connect := func(host string) int {
		conn, err := net.Dial("tcp", strings.TrimPrefix(shared.gateway.url, "http://"))
		g.Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		fmt.Fprintf(conn, "CONNECT %s:443 HTTP/1.1\r\nHost: %[1]s:443\r\n\r\n", host)
		response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: http.MethodConnect})
		g.Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		return response.StatusCode
	}
	for _, host := range []string{"hooks.default.svc", service.Spec.ClusterIP} {
		g.Expect(connect(host)).To(Equal(http.StatusOK), host)
		g.Expect(asked).To(Receive(Equal("default/hooks:443")))
	}
	for _, host := range []string{"localhost", "127.0.0.1"} {
		g.Expect(connect(host)).To(Equal(http.StatusBadGateway), host)
	}
	g.Expect(asked).To(BeEmpty())
}
