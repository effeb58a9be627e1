package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheGatewayConnectsOnlyThroughItsDialer(t *testing.T) {
	g, asked := NewWithT(t), make(chan string, 1)
	// The host is only text in a request to the gateway, which is on loopback.
	ask := func(method, target string) int {
		conn, err := net.Dial("tcp", strings.TrimPrefix(shared.gateway.url, "http://"))
		g.Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: localhost\r\n\r\n", method, target)
		response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method})
		g.Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		return response.StatusCode
	}
	stop := shared.Route(func(_ context.Context, host string, port int) (net.Conn, error) {
		if asked <- fmt.Sprint(host, ":", port); host == "localhost" {
			return nil, errors.New("nothing there")
		}
		near, far := net.Pipe()
		return near, far.Close()
	})
	for target, status := range map[string]int{"hooks.default.svc:443": http.StatusOK, "localhost:443": http.StatusServiceUnavailable} {
		g.Expect(ask(http.MethodConnect, target)).To(Equal(status))
		g.Expect(asked).To(Receive(Equal(target)))
	}
	g.Expect(ask(http.MethodGet, "http://localhost/")).To(Equal(http.StatusBadGateway))
	stop()
	g.Expect(ask(http.MethodConnect, "hooks.default.svc:443")).To(Equal(http.StatusBadGateway))
	g.Expect(asked).To(BeEmpty())
}
