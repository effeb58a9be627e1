package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// defaultMaxStreams is kube-apiserver's limit without --http2-max-streams-per-connection.
const defaultMaxStreams = 100

// Options configure a Proxy.
type Options struct {
	Upstream *Upstream
	// Processes name the instances. Each gets a listener, by which its traffic is told apart.
	Processes []string
	// Helpers are the processes that are not under test. A fault hits one only if it names it.
	Helpers []string
	// HTTP1 offers the subject only HTTP/1.1.
	HTTP1 bool
	// Record is called from many goroutines. It must be quick and must not call the Proxy.
	Record func(history.Event)
	// Kill blocks until the process is dead. Without it, kill faults cannot be armed.
	Kill func(process string)
	// BumpVersion gives the object of a write a new resourceVersion, and reports whether the object exists. Without it,
	// conflicts cannot be armed.
	BumpVersion func(context.Context, *history.Request) bool
	// BeforeWrite, if set, is called for each write just before it is forwarded. If it returns a function, that is called
	// once the API server has carried the write out, and before the caller hears of it.
	BeforeWrite func(context.Context, *history.Request) (after func())
	// MaxStreams limits the streams on one HTTP/2 connection. 0 means 100, as on a real API server.
	MaxStreams int
}

// Proxy serves one scenario. Its methods are safe for concurrent use.
type Proxy struct {
	options   Options
	listeners map[string]net.Listener
	faults    *injector
	parser    *request.RequestInfoFactory
	lastID    atomic.Int64
	kills     singleflight.Group
	buffers   sync.Pool
	// expired holds the credentials that Expire has revoked.
	expired sync.Map

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu          sync.Mutex
	connections map[*connection]struct{}
}

// Start listens on loopback for each process.
func Start(options Options) (*Proxy, error) {
	switch {
	case options.Upstream == nil || options.Record == nil:
		return nil, errors.New("the proxy needs an Upstream and a Record function")
	case options.MaxStreams < 0:
		return nil, fmt.Errorf("the proxy's MaxStreams is negative: %d", options.MaxStreams)
	case options.MaxStreams == 0:
		options.MaxStreams = defaultMaxStreams
	}
	p := &Proxy{
		options:     options,
		listeners:   map[string]net.Listener{},
		faults:      newInjector(options.Record, options.Helpers),
		parser:      newParser(),
		buffers:     sync.Pool{New: func() any { return new(bytes.Buffer) }},
		connections: map[*connection]struct{}{},
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	for _, process := range options.Processes {
		if err := p.listen(process); err != nil {
			p.Close()
			return nil, fmt.Errorf("starting the proxy for process %q: %w", process, err)
		}
	}
	return p, nil
}

// Add listens for one more instance of a process. Unlike the other methods, it must not be called beside Endpoint or Close.
func (p *Proxy) Add(instance string) error { return p.listen(instance) }

// Endpoint returns the URL at which the process finds the API, and the CA that it must trust there. Both are empty for
// an unknown process.
func (p *Proxy) Endpoint(process string) (url string, caPEM []byte) {
	listener, ok := p.listeners[process]
	if !ok {
		return "", nil
	}
	return "https://" + listener.Addr().String(), bytes.Clone(p.options.Upstream.caPEM)
}

// Arm starts a fault, after ending any armed fault or gap of the same name.
func (p *Proxy) Arm(spec scenario.Fault) error {
	effect, err := effectOf(spec)
	switch {
	case err != nil:
	case spec.Effect().Kills && p.options.Kill == nil:
		err = errors.New("this subject's processes cannot be killed")
	case spec.Effect().Meddles && p.options.BumpVersion == nil:
		err = errors.New("this proxy cannot change objects")
	case spec.Match.Process != "" && !slices.ContainsFunc(p.options.Processes, func(name string) bool {
		return history.ProcessOf(name) == spec.Match.Process || name == spec.Match.Process
	}):
		err = fmt.Errorf("the subject has no process %q", spec.Match.Process)
	case p.faults.arm(spec, spec.Describe(), spec.Effect().Traits, effect) == nil:
		err = errors.New("the proxy is closed")
	}
	if err != nil {
		return fmt.Errorf("fault %q: %w", spec.Name, err)
	}
	return nil
}

// Heal ends the named fault and releases what it holds. It does nothing if the fault has ended.
func (p *Proxy) Heal(name string) {
	p.faults.heal(func(f *fault) bool { return f.Name == name })
}

// HealAll ends every fault and closes every gap.
func (p *Proxy) HealAll() {
	p.faults.heal(func(*fault) bool { return true })
}

// OpenGap withholds matching watch events and lists. Closing the gap expires the watches, which forces a relist.
func (p *Proxy) OpenGap(name string, match scenario.Match) (closeGap func()) {
	opened := p.faults.arm(scenario.Fault{Name: name, Match: match}, "gap", scenario.GapTraits(), gap())
	return func() { p.faults.heal(func(f *fault) bool { return f == opened }) }
}

// Close drops every connection, held requests included, and ends every fault. Nothing is recorded after it returns.
func (p *Proxy) Close() {
	p.mu.Lock()
	p.cancel()
	p.mu.Unlock()
	for _, listener := range p.listeners {
		_ = listener.Close()
	}
	for _, c := range p.openConnections() {
		_ = c.Close()
	}
	p.faults.close()
	p.running.Wait()
}

// enter counts a handler among the goroutines that Close waits for, unless it is too late for that.
func (p *Proxy) enter() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return false
	}
	p.running.Add(1)
	return true
}

func (p *Proxy) takeBuffer() *bytes.Buffer { return p.buffers.Get().(*bytes.Buffer) }

func (p *Proxy) returnBuffer(buffer *bytes.Buffer) {
	buffer.Reset()
	p.buffers.Put(buffer)
}
