package launch

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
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
}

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

func (p *ports) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, reservation := range p.reservations {
		_ = reservation.Close()
	}
	p.reservations = nil
}
