package proxy

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

const (
	// readAhead is the size of a watch's read buffer. It is small, since there may be thousands of idle watches.
	readAhead = 512
	// initialPause is how long a silence must last to count as the end of the initial events, on a watch that does not
	// mark their end.
	initialPause = 250 * time.Millisecond
)

// relay copies a watch to the subject event by event, on the handler's own goroutine.
type relay struct {
	*exchange
	encoding encoding
	from     *bufio.Reader
	// timed is behind from, once an event has lagged.
	timed *timedReader
	// initial is set until the events that describe the current state have been delivered.
	initial bool
	pause   *time.Timer
}

func (x *exchange) relayWatch(answer *http.Response) {
	contentType := answer.Header.Get("Content-Type")
	r := &relay{exchange: x, encoding: encodingOf(contentType), from: bufio.NewReaderSize(answer.Body, readAhead)}
	if r.encoding == nil {
		x.refuse(http.StatusNotAcceptable, "a watch must be in JSON or protobuf, not "+contentType)
		return
	}
	response := history.Response{Status: http.StatusOK}
	x.applyAnswerFaults(response)
	expired := x.proxy.faults.versions.expired(x.request, x.resumesFrom())
	response.Injected = expired
	if x.socket == nil {
		x.sendHeader(answer, response)
		x.send(nil)
		r.run(expired)
	} else if x.acceptSocket(response); x.socket.conn != nil {
		r.run(expired)
		x.socket.end()
	}
}

// run relays the watch. It returns if the watch ends cleanly, and otherwise aborts the handler.
func (r *relay) run(expired bool) {
	r.begin()
	defer r.stopPause()
	if expired && r.proxy.faults.awaitUnsilenced(r.stream) {
		// The API server, too, accepts a watch from a compacted version and fails it in the stream.
		r.sendExpired()
		return
	}
	r.finish(r.copyEvents())
}

func (r *relay) begin() {
	// An explicit sendInitialEvents=false starts at the present with no events.
	r.initial = r.request.StreamingList || r.resumesFrom() == 0 && !r.query.Has("sendInitialEvents")
	faults, s := r.proxy.faults, r.stream
	switch {
	case !r.initial:
		faults.goLive(s)
	case !r.request.StreamingList:
		faults.beginUnmarked(s)
		r.pause = time.AfterFunc(initialPause, func() { faults.goLive(s) })
	}
}

// copyEvents returns io.EOF if the API server ended the watch between events.
func (r *relay) copyEvents() error {
	for {
		if _, err := r.from.Peek(1); err != nil {
			return err
		}
		r.stopPause()
		if err := r.copyEvent(); errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
	}
}

func (r *relay) copyEvent() error {
	frame := r.proxy.takeBuffer()
	defer r.proxy.returnBuffer(frame)
	if err := r.encoding.readFrame(r.from, frame); err != nil {
		return err
	}
	faults := r.proxy.faults
	kind, version := r.encoding.inspect(frame.Bytes())
	// Note the version before the event is delivered, so that an expiry covers every version that the subject has seen.
	faults.versions.saw(version)
	if r.pause != nil && kind != watch.Added {
		r.endInitial()
	}
	var arrived time.Time
	if !r.initial {
		arrived = r.arrival()
	}
	if !faults.awaitDelivery(r.stream, arrived) {
		return r.stream.ctx.Err()
	}
	endsList := r.initial && kind == watch.Bookmark && bytes.Contains(frame.Bytes(), []byte(metav1.InitialEventsAnnotationKey))
	if endsList {
		faults.versions.listed(r.request, version)
	}
	r.deliver(frame.Bytes())
	if endsList {
		r.endInitial()
	} else if r.pause != nil {
		r.pause.Reset(initialPause)
	}
	return nil
}

func (r *relay) deliver(frame []byte) {
	if r.socket != nil {
		r.socket.send(r.encoding, frame)
	} else {
		r.send(frame)
	}
}

func (r *relay) endInitial() {
	r.initial, r.pause = false, nil
	r.proxy.faults.goLive(r.stream)
}

func (r *relay) stopPause() {
	if r.pause != nil {
		r.pause.Stop()
	}
}

// finish ends the watch as a fault says, or else as the API server did. It first waits until no fault silences the
// watch.
func (r *relay) finish(upstream error) {
	r.proxy.faults.awaitUnsilenced(r.stream)
	r.abortIfAbandoned()
	if cut := r.proxy.faults.cutOf(r.stream); cut != nil {
		cut.finish(r)
	} else if !errors.Is(upstream, io.EOF) {
		abort()
	}
}
