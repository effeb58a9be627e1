package proxy

import (
	"bufio"
	"context"
	"io"
	"time"
)

// A fault with lag delivers each event of a watch that long after the API server sent it. The relay must therefore go on
// reading while it waits, or the delays would add up.

// lagBacklog bounds the chunks that wait. A watch that is further behind gets more than its lag.
const lagBacklog = 4096

// timedReader reads ahead on a goroutine of its own, and remembers when each chunk came.
type timedReader struct {
	chunks <-chan chunk
	// current is what is left of the chunk that was read last.
	current chunk
}

type chunk struct {
	data []byte
	err  error
	at   time.Time
}

// readAheadOf reads until from fails. That happens when ctx ends, since it is the context of the watch.
func (p *Proxy) readAheadOf(ctx context.Context, from io.Reader) *timedReader {
	chunks := make(chan chunk, lagBacklog)
	p.running.Go(func() {
		defer close(chunks)
		for {
			data := make([]byte, 8*readAhead)
			n, err := from.Read(data)
			select {
			case chunks <- chunk{data[:n], err, time.Now()}:
			case <-ctx.Done():
				return
			}
			if err != nil {
				return
			}
		}
	})
	return &timedReader{chunks: chunks, current: chunk{at: time.Now()}}
}

func (t *timedReader) Read(into []byte) (int, error) {
	for len(t.current.data) == 0 {
		if t.current.err != nil {
			return 0, t.current.err
		}
		next, isOpen := <-t.chunks
		if t.current = next; !isOpen {
			t.current.err = context.Canceled
		}
	}
	n := copy(into, t.current.data)
	t.current.data = t.current.data[n:]
	return n, nil
}

// arrival returns when the event that was just read came from the API server. From the first event that lags, it has the
// relay read ahead.
func (r *relay) arrival() time.Time {
	if r.timed == nil && r.proxy.faults.lags(r.stream) {
		r.timed = r.proxy.readAheadOf(r.stream.ctx, r.from)
		r.from = bufio.NewReaderSize(r.timed, readAhead)
	}
	if r.timed == nil {
		return time.Now()
	}
	return r.timed.current.at
}
