// Package testkit helps to test the lifecycle library and the platform. Only tests import it.
package testkit

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime/pprof"
	"strings"
	"sync"
	"time"
)

// Patience is how long a test waits for something that must happen.
const Patience = time.Minute

// Poll is how often it looks.
const Poll = 5 * time.Millisecond

// Owned runs f so that Goroutines finds whatever it starts, even while other tests run.
func Owned(owner string, f func()) {
	pprof.Do(context.Background(), pprof.Labels("owner", owner), func(context.Context) { f() })
}

// Goroutines returns the distinct stacks of an owner's goroutines, each led by its count.
func Goroutines(owner string) []string {
	var profile strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1) // A Builder does not fail.
	var stacks []string
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(stack, fmt.Sprintf(`"owner":%q`, owner)) {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}

// Fault may answer a request itself, through next or not. If it returns nil and nil, the request passes.
type Fault func(req *http.Request, next http.RoundTripper) (*http.Response, error)

// Wire sits in a rest.Config, counts a client's requests and breaks them on demand.
type Wire struct {
	mu    sync.Mutex
	fault Fault
	sent  []string
	open  map[*body]string
}

// Wrap is for rest.Config.Wrap.
func (w *Wire) Wrap(next http.RoundTripper) http.RoundTripper { return tap{w, next} }

// Set replaces the fault; nil heals.
func (w *Wire) Set(fault Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fault = fault
}

// Sent counts the requests whose "METHOD path?query" contains text.
func (w *Wire) Sent(text string) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, request := range w.sent {
		if strings.Contains(request, text) {
			n++
		}
	}
	return n
}

// Open counts those of them whose response is still being read.
func (w *Wire) Open(text string) int { return len(w.bodies(text)) }

// Cut breaks those responses off.
func (w *Wire) Cut(text string) {
	for _, b := range w.bodies(text) {
		b.Close()
	}
}

func (w *Wire) bodies(text string) (bodies []*body) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for b, request := range w.open {
		if strings.Contains(request, text) {
			bodies = append(bodies, b)
		}
	}
	return bodies
}

// Describe returns the "METHOD path?query" of a request.
func Describe(req *http.Request) string { return req.Method + " " + req.URL.RequestURI() }

type tap struct {
	*Wire
	next http.RoundTripper
}

func (t tap) RoundTrip(req *http.Request) (*http.Response, error) {
	t.mu.Lock()
	fault := t.fault
	t.sent = append(t.sent, Describe(req))
	t.mu.Unlock()
	if fault != nil {
		if resp, err := fault(req, t.next); resp != nil || err != nil {
			return resp, err
		}
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	b := &body{resp.Body, t.Wire}
	resp.Body = b
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[*body]string{}
	}
	t.open[b] = Describe(req)
	return resp, nil
}

type body struct {
	io.ReadCloser
	wire *Wire
}

func (b *body) Close() error {
	b.wire.mu.Lock()
	delete(b.wire.open, b)
	b.wire.mu.Unlock()
	return b.ReadCloser.Close()
}

// Refuse answers the requests that contain text with a status, and a Retry-After unless that is "".
func Refuse(text string, status int, retryAfter string) Fault {
	return func(req *http.Request, _ http.RoundTripper) (*http.Response, error) {
		if !strings.Contains(Describe(req), text) {
			return nil, nil
		}
		header := http.Header{"Content-Type": {"text/plain"}}
		if retryAfter != "" {
			header.Set("Retry-After", retryAfter)
		}
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader("injected")), Request: req}, nil
	}
}
