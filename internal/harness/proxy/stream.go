package proxy

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// stream is the injector's view of a forwarded watch.
type stream struct {
	request *history.Request
	// ctx is the context of the request to the API server. interrupt cancels it, which wakes the relay wherever it
	// waits.
	ctx       context.Context
	interrupt context.CancelFunc
	// lastFault is the serial of the latest fault armed before the watch was forwarded.
	lastFault int

	// unsilenced wakes the relay when one of the silencers has ended.
	unsilenced chan struct{}

	// The injector's lock guards the rest.
	phase     phase
	silencers []*fault
	// cutBy is the fault that ends this watch, as soon as it is live.
	cutBy *fault
}

type phase int

const (
	// opening lasts until the API server's answer has been passed on, and for a streaming list until its bookmark.
	opening phase = iota
	// unmarked is a watch from no version that may still be sending its initial events.
	unmarked
	live
	finished
)

func (in *injector) openStream(x *exchange) *stream {
	s := &stream{request: x.request, lastFault: in.lastSerial, phase: opening, unsilenced: make(chan struct{}, 1)}
	s.ctx, s.interrupt = context.WithCancel(x.context())
	in.streams[s.request.ID] = s
	for _, f := range in.armed {
		if f.Silences && in.hit(f, s.request) {
			s.silence(f)
		}
	}
	return s
}

// hitOpenStreams applies a new fault to the open watches, oldest first.
func (in *injector) hitOpenStreams(f *fault) {
	for _, id := range slices.Sorted(maps.Keys(in.streams)) {
		s := in.streams[id]
		if s.cutBy != nil || s.ctx.Err() != nil || !in.hit(f, s.request) {
			continue
		}
		if f.Silences {
			s.silence(f)
			continue
		}
		if f.hits == 1 {
			in.expireFor(f)
		}
		s.cut(f)
	}
	in.endIfSpent(f)
}

func (in *injector) beginUnmarked(s *stream) {
	in.mu.Lock()
	defer in.mu.Unlock()
	s.phase = unmarked
}

// goLive is called once a watch's initial events are delivered. Only then may a fault end it.
func (in *injector) goLive(s *stream) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if s.phase >= live || s.ctx.Err() != nil {
		return
	}
	s.phase = live
	for _, f := range in.armed {
		if s.cutBy == nil && f.serial <= s.lastFault && f.cutsOnHit() && in.hit(f, s.request) {
			s.cutBy = f
		}
	}
	if f := s.cutBy; f != nil {
		in.expireFor(f)
		s.interrupt()
		in.endIfSpent(f)
	}
}

// awaitUnsilenced blocks while a watch is silenced. It returns false once the watch is cut or its caller has left.
func (in *injector) awaitUnsilenced(s *stream) bool { return in.awaitDelivery(s, time.Time{}) }

// awaitDelivery is awaitUnsilenced for an event that arrived at that time, and so also waits out a lag.
func (in *injector) awaitDelivery(s *stream, arrived time.Time) bool {
	for {
		in.mu.Lock()
		interrupted, silenced, due := s.ctx.Err() != nil, false, arrived
		for _, f := range s.silencers {
			silenced, due = silenced || f.Lag == 0, due.Add(f.Lag)
		}
		in.mu.Unlock()
		if interrupted || !silenced && !due.After(time.Now()) {
			return !interrupted
		}
		var isDue <-chan time.Time
		if !silenced {
			isDue = time.After(time.Until(due))
		}
		select {
		case <-isDue:
		case <-s.unsilenced:
		case <-s.ctx.Done():
		}
	}
}

func (in *injector) lags(s *stream) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.ContainsFunc(s.silencers, func(f *fault) bool { return f.Lag > 0 })
}

// cutOf returns the way in which a fault has ended the watch, or nil.
func (in *injector) cutOf(s *stream) *cut {
	in.mu.Lock()
	defer in.mu.Unlock()
	if s.cutBy == nil || s.phase != live {
		return nil
	}
	return s.cutBy.cut
}

// unsilence lets go of the watches that an ending fault has silenced, or cuts them if that is its effect.
func (in *injector) unsilence(f *fault) {
	in.expireFor(f)
	for _, s := range in.streams {
		if s.unsilence(f) && f.cut != nil {
			if s.phase == unmarked {
				// The withheld events cannot be told from initial ones, and must not be delivered. So cut the watch at
				// once.
				s.phase = live
			}
			s.cut(f)
		}
	}
}

func (in *injector) expireFor(f *fault) {
	if f.cut != nil && f.cut.expires {
		in.versions.expire(f.Match)
	}
}

// closeWatch records the end of a watch, whether or not it was forwarded.
func (in *injector) closeWatch(x *exchange) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.record(history.Event{Closed: &history.Closed{Request: x.request.ID}})
	s := x.stream
	if s == nil {
		return
	}
	s.phase = finished
	s.interrupt()
	delete(in.streams, s.request.ID)
	for _, f := range s.silencers {
		f.holding--
		in.endIfSpent(f)
	}
}

func (s *stream) silence(f *fault) {
	s.silencers = append(s.silencers, f)
	f.holding++
}

// unsilence reports whether the fault was silencing the watch.
func (s *stream) unsilence(f *fault) bool {
	i := slices.Index(s.silencers, f)
	if i < 0 {
		return false
	}
	s.silencers = slices.Delete(s.silencers, i, i+1)
	select {
	case s.unsilenced <- struct{}{}:
	default:
	}
	return true
}

func (s *stream) cut(f *fault) {
	s.cutBy = f
	if s.phase == live {
		s.interrupt()
	}
}
