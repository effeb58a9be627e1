package proxy

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func (x *exchange) forward() {
	if x.isExec() {
		x.forwardExec()
		return
	}
	ctx, via := x.context(), x.proxy.options.Upstream.requests
	switch {
	case x.stream != nil:
		ctx, via = x.stream.ctx, x.proxy.options.Upstream.watches
	case x.request.MayCreate():
		// A create may commit even if its caller has left or was killed. Wait for the answer anyway, since only that
		// says what it made.
		ctx = x.proxy.ctx
	}
	var afterWrite func()
	if before := x.proxy.options.BeforeWrite; before != nil && !x.request.IsRead() {
		afterWrite = before(ctx, x.request)
	}
	x.newestBefore = x.proxy.faults.versions.latest()
	answer, err := via.roundTrip(x.outgoing(ctx))
	if err == nil {
		defer answer.Body.Close()
		if afterWrite != nil && answer.StatusCode < http.StatusMultipleChoices {
			afterWrite()
		}
	}
	succeeded := err == nil && answer.StatusCode == http.StatusOK
	if x.stream != nil && !succeeded {
		// A silenced watch does not hear of errors either.
		x.proxy.faults.awaitUnsilenced(x.stream)
	}
	switch {
	case err != nil:
		x.badGateway(err)
	case succeeded && x.stream != nil:
		x.relayWatch(answer)
	case succeeded && (x.request.Subresource == "log" || x.request.Subresource == "proxy"):
		x.relayUnbounded(answer)
	default:
		x.relayWhole(answer)
	}
}

func (x *exchange) outgoing(ctx context.Context) *http.Request {
	server := x.proxy.options.Upstream.url
	target := *x.in.URL
	target.Scheme, target.Host, target.User, target.Opaque = server.Scheme, server.Host, nil, ""
	out := &http.Request{Method: x.in.Method, URL: &target, Header: forwardedHeader(x.in.Header)}
	if len(x.body) > 0 {
		out.ContentLength = int64(len(x.body))
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(x.body)), nil }
		out.Body, _ = out.GetBody()
	}
	return out.WithContext(ctx)
}

// forwardedHeader leaves out what concerns one connection only. It also leaves out Accept-Encoding: the proxy must
// read the answers, and compression gains nothing on loopback.
func forwardedHeader(header http.Header) http.Header {
	forwarded := maps.Clone(header)
	for _, names := range header["Connection"] {
		for name := range strings.SplitSeq(names, ",") {
			forwarded.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range []string{"Accept-Encoding", "Connection", "Expect", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Upgrade", "Sec-Websocket-Protocol"} {
		delete(forwarded, name)
	}
	return forwarded
}

func (x *exchange) relayWhole(answer *http.Response) {
	body := x.proxy.takeBuffer()
	defer x.proxy.returnBuffer(body)
	if _, err := body.ReadFrom(answer.Body); err != nil {
		x.badGateway(err)
		return
	}
	response := x.examine(answer, body.Bytes())
	x.applyAnswerFaults(response)
	if body.Len() > 0 {
		answer.Header.Set("Content-Length", strconv.Itoa(body.Len()))
	}
	x.sendHeader(answer, response)
	_, _ = x.writer.Write(body.Bytes())
}

// relayUnbounded passes on a body that may never end, such as a followed log.
func (x *exchange) relayUnbounded(answer *http.Response) {
	response := history.Response{Status: answer.StatusCode}
	x.applyAnswerFaults(response)
	x.sendHeader(answer, response)
	x.send(nil)
	chunk := make([]byte, 4096)
	for {
		n, err := answer.Body.Read(chunk)
		x.send(chunk[:n])
		if err == io.EOF {
			return
		}
		if err != nil {
			abort()
		}
	}
}

// examine extracts what the history keeps of an answer, and notes the resourceVersion that it gives the subject.
func (x *exchange) examine(answer *http.Response, body []byte) history.Response {
	response := history.Response{Status: answer.StatusCode, Injected: x.lostRace(answer.StatusCode)}
	switch {
	case x.isRefusal(answer.StatusCode):
		response.Refusal = documentOf(answer.Header, body).message()
	case answer.StatusCode >= http.StatusMultipleChoices || x.request.Resource == "":
	case x.request.Verb == "list":
		// A later page has the version of the first, which may be from before an expiry.
		if x.query.Get("continue") == "" {
			x.proxy.faults.versions.listed(x.request, documentOf(answer.Header, body).listVersion())
		}
	default:
		object := documentOf(answer.Header, body)
		version := object.objectVersion()
		x.proxy.faults.versions.saw(version)
		// A write that changes something gets a version that nobody has seen before. The removal of a last finalizer does not.
		response.Unchanged = (x.request.Verb == "update" || x.request.Verb == "patch") && version != 0 && version <= x.newestBefore && !object.isBeingDeleted()
		x.recordLease(object)
		// Dry runs and subresources, such as tokens and evictions, answer 201 without making an object.
		if answer.StatusCode == http.StatusCreated && x.request.Subresource == "" && x.query.Get("dryRun") == "" {
			response.Created = cmp.Or(object.name(), x.request.Name)
		}
	}
	return response
}

// isRefusal reports whether the answer's message is worth keeping. Statuses that every controller meets say all by
// themselves. A message about an invalid Secret may quote its values.
func (x *exchange) isRefusal(status int) bool {
	isOrdinary := slices.Contains([]int{http.StatusUnauthorized, http.StatusNotFound, http.StatusConflict, http.StatusGone, http.StatusTooManyRequests}, status)
	return status == http.StatusForbidden || status >= http.StatusBadRequest && !isOrdinary && x.request.Resource != "secrets"
}

// applyAnswerFaults applies a fault that drops the answer, if one matches. It does not return then.
func (x *exchange) applyAnswerFaults(response history.Response) {
	f := x.proxy.faults.hitAnswer(x)
	if f == nil {
		return
	}
	defer x.proxy.faults.release(f, x)
	f.onAnswer(x, response)
}

func (x *exchange) sendHeader(answer *http.Response, response history.Response) {
	x.recordResponse(response)
	maps.Copy(x.writer.Header(), answer.Header)
	x.writer.WriteHeader(answer.StatusCode)
}

// send writes and flushes.
func (x *exchange) send(data []byte) {
	if _, err := x.writer.Write(data); err != nil {
		abort()
	}
	if err := http.NewResponseController(x.writer).Flush(); err != nil {
		abort()
	}
}

func (x *exchange) badGateway(err error) {
	x.abortIfAbandoned()
	x.refuse(http.StatusBadGateway, "the API server did not answer: "+err.Error())
}
