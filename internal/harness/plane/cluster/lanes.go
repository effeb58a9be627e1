package cluster

import (
	"io"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

const (
	laneCount = 8
	// laneIdleTime is less than the 90 s after which the API server closes a connection, perhaps as a write sets out on it.
	laneIdleTime = time.Minute
)

// lanes are HTTP/1.1 connections for the short requests of the harness and the fakes. Over HTTP/2, both ends start
// several goroutines for each request, and hand every frame from one to another. The lanes take turns, so the number of
// open connections does not vary with the load.
type lanes chan *http.Transport

func newLanes(config *rest.Config) (lanes, error) {
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	free := make(lanes, laneCount)
	for range laneCount {
		free <- &http.Transport{TLSClientConfig: tlsConfig, DialContext: config.Dial, MaxIdleConnsPerHost: 1, IdleConnTimeout: laneIdleTime, DisableCompression: true}
	}
	return free, nil
}

// beside returns a transport that leaves watches to shared. So it does with any request that finds no lane free, since
// those in the lanes may be waiting for a webhook that waits for it.
func (l lanes) beside(shared http.RoundTripper) http.RoundTripper { return laneTransport{l, shared} }

type laneTransport struct {
	free   lanes
	shared http.RoundTripper
}

func (t laneTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Has("watch") {
		return t.shared.RoundTrip(request)
	}
	select {
	case lane := <-t.free:
		release := sync.OnceFunc(func() { t.free <- lane })
		response, err := lane.RoundTrip(request)
		if err != nil {
			release()
			return nil, err
		}
		response.Body = laneBody{response.Body, release}
		return response, nil
	default:
		return t.shared.RoundTrip(request)
	}
}

// laneBody frees its lane when it is closed.
type laneBody struct {
	io.ReadCloser
	release func()
}

func (b laneBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
