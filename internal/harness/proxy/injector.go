package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// injector decides which fault hits what. It records under its lock, so the history has the order of its decisions.
type injector struct {
	record   func(history.Event)
	helpers  []string
	versions versions

	mu         sync.Mutex
	armed      []*fault
	lastSerial int
	streams    map[int64]*stream
	closed     bool
}

// fault is an armed fault or an open gap.
type fault struct {
	scenario.Fault
	effect
	history.Traits
	// serial counts faults in the order of arming, from 1.
	serial int
	// held has a channel for each request in onRequest, which is closed to let it go.
	held   map[*exchange]chan struct{}
	spares func(*history.Request) bool

	passed, hits int
	// hitsAt counts the hits at each of the fault's points, for each of which Times holds anew.
	hitsAt []int
	// holding counts the requests and watches on which the effect is still at work.
	holding int
	timer   *time.Timer
}

func newInjector(record func(history.Event), helpers []string) *injector {
	return &injector{record: record, helpers: helpers, streams: map[int64]*stream{}}
}

// arm starts a fault, and ends any other of the same name. It returns nil once the injector is closed.
func (in *injector) arm(spec scenario.Fault, description string, traits history.Traits, e effect) *fault {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return nil
	}
	in.endWhere(func(f *fault) bool { return f.Name == spec.Name })
	in.lastSerial++
	f := &fault{Fault: spec, effect: e, Traits: traits, serial: in.lastSerial, held: map[*exchange]chan struct{}{}, hitsAt: make([]int, len(spec.Points))}
	in.armed = append(in.armed, f)
	in.record(history.Event{Fault: &history.Fault{
		Name: f.Name, Phase: history.Armed, Effect: description, Namespace: f.Match.Namespace, Traits: traits, EndsByItself: spec.EndsByItself(),
	}})
	if f.Silences || f.cut != nil {
		in.hitOpenStreams(f)
	}
	return f
}

func (in *injector) heal(chosen func(*fault) bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.endWhere(chosen)
}

func (in *injector) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closed = true
	in.endWhere(func(*fault) bool { return true })
}

// hitRequest returns the next fault that acts on a request before it is forwarded. The caller must release that fault.
// If there is none, a watch is registered as a stream under the same lock, so that no gap can open in between.
func (in *injector) hitRequest(x *exchange) (_ *fault, released <-chan struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, f := range in.armed {
		if f.serial > x.lastFault && f.onRequest != nil && in.hit(f, x.request) {
			x.lastFault, f.held[x] = f.serial, make(chan struct{})
			f.holding++
			return f, f.held[x]
		}
	}
	x.lastFault = in.lastSerial
	if x.request.IsWatch() {
		x.stream = in.openStream(x)
	}
	return nil, nil
}

// hitAnswer returns the fault that drops a request's answer, or nil. The caller must release it. Only a fault that was
// armed before the request was forwarded counts.
func (in *injector) hitAnswer(x *exchange) *fault {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, f := range in.armed {
		if f.serial <= x.lastFault && f.onAnswer != nil && x.context().Err() == nil && in.hit(f, x.request) {
			f.holding++
			return f
		}
	}
	return nil
}

func (in *injector) release(f *fault, x *exchange) {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(f.held, x)
	f.holding--
	in.endIfSpent(f)
}

// hit counts a request against a fault, and reports whether the effect applies to it.
func (in *injector) hit(f *fault, r *history.Request) bool {
	spared := f.Match.Process == "" && slices.Contains(in.helpers, history.ProcessOf(r.Process))
	if spared || f.spares != nil && f.spares(r) || f.usedUp() || !f.Match.Matches(r) || f.selects != nil && !f.selects(r) {
		return false
	}
	point := slices.IndexFunc(f.Points, func(point scenario.Point) bool { return point.Matches(r) })
	if len(f.Points) > 0 && (point < 0 || f.Times > 0 && f.hitsAt[point] >= f.Times) {
		return false
	}
	if f.passed < f.After {
		f.passed++
		return false
	}
	if f.hits++; point >= 0 {
		f.hitsAt[point]++
	}
	in.record(history.Event{Fault: &history.Fault{Name: f.Name, Phase: history.Hit, Request: r.ID}})
	if f.hits == 1 && f.For > 0 {
		f.timer = time.AfterFunc(f.For, func() { in.heal(func(other *fault) bool { return other == f }) })
	}
	return true
}

func (in *injector) endIfSpent(f *fault) {
	if f.holding == 0 && f.usedUp() || f.hits > 0 && f.Lifetime() == scenario.Once {
		in.endWhere(func(other *fault) bool { return other == f })
	}
}

func (in *injector) endWhere(chosen func(*fault) bool) {
	in.armed = slices.DeleteFunc(in.armed, func(f *fault) bool {
		if !chosen(f) {
			return false
		}
		if f.timer != nil {
			f.timer.Stop()
		}
		if f.Silences {
			in.unsilence(f)
		}
		in.record(history.Event{Fault: &history.Fault{Name: f.Name, Phase: history.Ended}})

		for _, released := range f.held {
			close(released)
		}
		return true
	})
}

func (f *fault) usedUp() bool { return f.Times > 0 && f.hits >= f.Times*max(len(f.Points), 1) }

func (f *fault) cutsOnHit() bool { return f.cut != nil && !f.Silences }
