package cluster

import (
	"context"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

func TestOnlyShortRequestsTakeALaneAndNoneWaitsForOne(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RemoteAddr) }))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	free, err := newLanes(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAData: authority}})
	g.Expect(err).NotTo(HaveOccurred())
	client := &http.Client{Transport: free.beside(server.Client().Transport)}
	get := func(ctx context.Context, path string) (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+path, nil)
		g.Expect(err).NotTo(HaveOccurred())
		return client.Do(request)
	}
	open := func(path string, protocol int) io.ReadCloser {
		response, err := get(t.Context(), path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(response.ProtoMajor).To(Equal(protocol))
		return response.Body
	}

	g.Expect(open("/?watch=true", 2).Close()).To(Succeed())
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(get(cancelled, "/")).Error().To(MatchError(context.Canceled)) //nolint:bodyclose // There is no response.

	connections := map[string]bool{}
	for range 3 {
		var held []io.ReadCloser
		for range laneCount {
			held = append(held, open("/", 1))
		}
		g.Expect(open("/", 2).Close()).To(Succeed())
		for _, body := range held {
			address, err := io.ReadAll(body)
			g.Expect(err).NotTo(HaveOccurred())
			connections[string(address)] = true
			g.Expect(body.Close()).To(Succeed())
		}
	}
	g.Expect(connections).To(HaveLen(laneCount))
}
