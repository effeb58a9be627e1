package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/plane/relay"
)

// Ports come from below the ephemeral range, so that no outgoing connection takes one before its process binds it,
// or while that process restarts.
const (
	firstPort = 20000
	portCount = 10000
)

// ports hands out a TCP port for each name. To reserve one, it binds the UDP port that is portCount lower. Other
// kubechurn processes see that reservation, and it ends when this process does.
type ports struct {
	mu           sync.Mutex
	byName       map[string]int
	reservations []io.Closer
	inlets       map[int]*inlet
}

// inlet is a port that is forwarded.
type inlet struct {
	dial atomic.Pointer[dialFunc]
	stop func()
}

type dialFunc = func(context.Context) (net.Conn, error)

func (p *ports) named(name string) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if port, known := p.byName[name]; known {
		return port, nil
	}
	start := rand.IntN(portCount)
	for i := range portCount {
		port := firstPort + (start+i)%portCount
		if reservation, err := reserve(port); err == nil {
			if p.byName == nil {
				p.byName = map[string]int{}
			}
			p.byName[name] = port
			p.reservations = append(p.reservations, reservation)
			return port, nil
		}
	}
	return 0, errors.New("no free port")
}

func reserve(port int) (io.Closer, error) {
	reservation, err := net.ListenPacket("udp", fmt.Sprintf("127.0.0.1:%d", port-portCount))
	if err != nil {
		return nil, err
	}
	// Test the port by dialling it. A test listener could be inherited by a child that is being forked, and keep the
	// port busy.
	if taken, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
		_, _ = taken.Close(), reservation.Close()
		return nil, fmt.Errorf("port %d is in use", port)
	}
	return reservation, nil
}

// forward has the port lead to dial from now on. Its listener stays open until release, since a child that is being forked
// may hold a copy of a closed one, and so keep the port from being bound again.
func (p *ports) forward(port int, dial dialFunc) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if in := p.inlets[port]; in != nil {
		in.dial.Store(&dial)
		return nil
	}
	listener, err := net.Listen("tcp", child.Loopback(port))
	if err != nil {
		return err
	}
	if p.inlets == nil {
		p.inlets = map[int]*inlet{}
	}
	in := &inlet{}
	in.dial.Store(&dial)
	in.stop = relay.Forward(listener, func(ctx context.Context) (net.Conn, error) { return (*in.dial.Load())(ctx) })
	p.inlets[port] = in
	return nil
}

// stopForwarding leaves the ports to a process that listens on them itself.
func (p *ports) stopForwarding(ports iter.Seq[int]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for port := range ports {
		if in := p.inlets[port]; in != nil {
			in.stop()
			delete(p.inlets, port)
		}
	}
}

func (p *ports) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, in := range p.inlets {
		in.stop()
	}
	for _, reservation := range p.reservations {
		_ = reservation.Close()
	}
	p.reservations, p.inlets = nil, nil
}
