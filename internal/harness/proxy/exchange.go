package proxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/gorilla/websocket"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// maxBody is well above the API server's own limit of 3 MiB, so that its refusal is the one that subjects see.
const maxBody = 32 << 20

// exchange is one request on its way through the proxy. Only its handler's goroutine uses it.
type exchange struct {
	proxy   *Proxy
	conn    *connection
	writer  http.ResponseWriter
	in      *http.Request
	query   url.Values
	body    []byte
	arrived time.Time

	request  *history.Request
	answered bool
	// lastFault is the serial of the latest fault that has been checked against this request.
	lastFault int
	// versionBumped means that a conflict fault has written to the request's object first.
	versionBumped bool
	// newestBefore is the newest resourceVersion that had passed through the proxy when the request was forwarded.
	newestBefore uint64
	// stream is set for a watch that is going to be forwarded.
	stream *stream
	// socket is set for a watch that asks for WebSocket.
	socket *socket
}

func (p *Proxy) handle(c *connection, w http.ResponseWriter, r *http.Request) {
	if !p.enter() {
		abort()
	}
	defer p.running.Done()

	x := &exchange{proxy: p, conn: c, writer: w, in: r, query: r.URL.Query(), arrived: time.Now()}
	tooLarge := x.readBody()
	x.recordRequest()
	if x.request.IsWatch() && websocket.IsWebSocketUpgrade(r) {
		x.expectSocket()
		defer x.closeSocket()
	}
	if x.request.IsWatch() {
		defer p.faults.closeWatch(x)
	} else {
		defer x.recordIfAbandoned()
	}
	switch {
	case x.in.Header.Get("Authorization") == "":
		x.refuse(http.StatusUnauthorized, "the request has no Authorization header")
	case x.hasExpiredToken():
		x.recordResponse(history.Response{Status: http.StatusUnauthorized, TokenExpired: true})
		x.writeStatus(newStatus(http.StatusUnauthorized, "Unauthorized"))
	case tooLarge:
		x.refuse(http.StatusRequestEntityTooLarge, "the request's body is too large")
	case r.Header.Get("Upgrade") != "" && x.socket == nil && !x.isExec():
		x.refuse(http.StatusNotImplemented, "only exec can be upgraded, and a watch to WebSocket")
	case x.applyRequestFaults():
		x.forward()
	}
}

// readBody reads the whole body. That comes before any fault, since over HTTP/1.1 the server notices that a caller has
// left only once its body is read.
func (x *exchange) readBody() (tooLarge bool) {
	if x.in.ContentLength == 0 {
		return false
	}
	var err error
	x.body, err = io.ReadAll(http.MaxBytesReader(x.writer, x.in.Body, maxBody))
	if _, tooLarge = errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		abort()
	}
	return tooLarge
}

func (x *exchange) recordRequest() {
	x.request = describe(x.proxy.parser, x.in, x.query, x.body)
	x.request.ID, x.request.Process = x.proxy.lastID.Add(1), x.conn.process
	x.proxy.faults.versions.saw(x.resumesFrom())
	x.proxy.options.Record(history.Event{Request: x.request})
}

func (x *exchange) recordResponse(response history.Response) {
	response.Request, x.answered = x.request.ID, true
	x.proxy.options.Record(history.Event{Response: &response})
}

func (x *exchange) recordIfAbandoned() {
	if !x.answered {
		x.proxy.options.Record(history.Event{Abandoned: &history.Closed{Request: x.request.ID}})
	}
}

// resumesFrom is the version after which a watch asks for events, or 0 if it starts with the current state.
func (x *exchange) resumesFrom() uint64 {
	if !x.request.IsWatch() || x.request.StreamingList {
		return 0
	}
	return parseVersion(x.query.Get("resourceVersion"))
}

// applyRequestFaults applies the matching faults in the order of arming, and reports whether to forward the request.
func (x *exchange) applyRequestFaults() bool {
	for {
		x.abortIfAbandoned()
		f, released := x.proxy.faults.hitRequest(x)
		if f == nil {
			return true
		}
		if !x.applyFault(f, released) {
			return false
		}
	}
}

func (x *exchange) applyFault(f *fault, released <-chan struct{}) (forward bool) {
	defer x.proxy.faults.release(f, x)
	return f.onRequest(x, released)
}

// useQuery makes the forwarded request use the query that a fault has changed.
func (x *exchange) useQuery() {
	x.in = x.in.Clone(x.context())
	x.in.URL.RawQuery = x.query.Encode()
}

// context ends when the caller leaves or the proxy closes.
func (x *exchange) context() context.Context { return x.in.Context() }

func (x *exchange) abortIfAbandoned() {
	if x.context().Err() != nil {
		abort()
	}
}

// abort leaves the handler and resets the HTTP/2 stream or closes the HTTP/1.1 connection. Merely returning would
// tell the caller that all went well.
func abort() { panic(http.ErrAbortHandler) }
