package proxy

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
)

// Upstream is what successive proxies in front of one API server share: a serving certificate and connections.
type Upstream struct {
	url    *url.URL
	dialer *connrotation.Dialer
	// Watches have connections of their own: to write a frame, Go's HTTP/2 server visits every stream on the connection.
	requests, watches *pool
	// upgrades speaks HTTP/1.1, since HTTP/2 cannot switch protocols.
	upgrades *http.Transport

	certificate tls.Certificate
	caPEM       []byte
}

// NewUpstream takes the API server's address and CA from the config, and none of its credentials.
func NewUpstream(config *rest.Config) (*Upstream, error) {
	anonymous := rest.AnonymousClientConfig(config)
	anonymous.NextProtos = nil
	address, _, err := rest.DefaultServerUrlFor(anonymous)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's address: %w", err)
	}
	if address.Scheme != "https" {
		return nil, fmt.Errorf("the API server at %s does not serve TLS", address.Redacted())
	}
	trust, err := rest.TLSConfigFor(anonymous)
	if err != nil {
		return nil, fmt.Errorf("reading the API server's CA: %w", err)
	}
	u := &Upstream{url: address, dialer: connrotation.NewDialer(fdlimit.Dial)}
	if u.certificate, u.caPEM, err = certificate.New(); err != nil {
		return nil, fmt.Errorf("making the proxy's certificate: %w", err)
	}
	u.requests, u.watches = newPool(trust, u.dialer), newPool(trust, u.dialer)
	u.upgrades = &http.Transport{TLSClientConfig: trust.Clone(), DialContext: u.dialer.DialContext, DisableCompression: true}
	return u, nil
}

// CA returns the authority by which a subject verifies every proxy in front of this API server, in PEM.
func (u *Upstream) CA() []byte { return u.caPEM }

// Close drops the connections to the API server. Close the proxies first.
func (u *Upstream) Close() { u.dialer.CloseAll() }

// pool is a pool of HTTP/2 connections to the API server.
type pool struct {
	transport *http.Transport
	// dialSlot lets only one request at a time look for a connection. Otherwise, whenever the connections are full,
	// net/http dials a new one for each waiting request.
	dialSlot chan struct{}
}

func newPool(trust *tls.Config, dialer *connrotation.Dialer) *pool {
	transport := &http.Transport{
		TLSClientConfig: trust.Clone(), DialContext: dialer.DialContext, DisableCompression: true, Protocols: new(http.Protocols),
	}
	transport.Protocols.SetHTTP2(true)
	return &pool{transport: transport, dialSlot: make(chan struct{}, 1)}
}

func (p *pool) roundTrip(r *http.Request) (*http.Response, error) {
	select {
	case p.dialSlot <- struct{}{}:
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	found := sync.OnceFunc(func() { <-p.dialSlot })
	defer found()
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { found() }}
	return p.transport.RoundTrip(r.WithContext(httptrace.WithClientTrace(r.Context(), trace)))
}
