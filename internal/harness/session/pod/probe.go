package pod

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const probeTimeout = 10 * time.Second

// Dialer connects to a port of a Pod.
type Dialer func(ctx context.Context, port int) (net.Conn, error)

// HasProbe reports whether the process's container has a readiness probe that can be run.
func HasProbe(p subject.Process) bool {
	probe := workloadOf(p).Container.ReadinessProbe
	return probe != nil && (probe.HTTPGet != nil || probe.TCPSocket != nil)
}

// Probe runs the readiness probe once.
func Probe(ctx context.Context, w *subject.Workload, dial Dialer) error {
	probe := w.Container.ReadinessProbe
	if probe.TCPSocket != nil {
		conn, err := dial(ctx, w.Port(probe.TCPSocket.Port))
		if err != nil {
			return fmt.Errorf("its readiness probe fails: %w", err)
		}
		return conn.Close()
	}
	get, port := probe.HTTPGet, w.Port(probe.HTTPGet.Port)
	url := fmt.Sprintf("%s://%s/%s", strings.ToLower(cmp.Or(string(get.Scheme), "http")), child.Loopback(port), strings.TrimPrefix(get.Path, "/"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	for _, header := range get.HTTPHeaders {
		request.Header.Add(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx, port) },
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
		DisableKeepAlives: true, ResponseHeaderTimeout: probeTimeout, TLSHandshakeTimeout: probeTimeout,
	}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("its readiness probe fails: GET %s: %w", url, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("its readiness probe fails: GET %s: status %d", url, response.StatusCode)
	}
	return nil
}
