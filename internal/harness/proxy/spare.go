package proxy

import "github.com/kubechurn/kubechurn/internal/harness/history"

// Spare releases the chosen requests that the named fault holds, and keeps it from hitting more of them. It returns one
// of those requests. If none is held, it changes nothing and returns nil.
func (p *Proxy) Spare(name string, chosen func(*history.Request) bool) (held *history.Request) {
	p.faults.mu.Lock()
	defer p.faults.mu.Unlock()
	for _, f := range p.faults.armed {
		for x, released := range f.held {
			if f.Name == name && chosen(x.request) {
				held, f.spares = x.request, chosen
				delete(f.held, x)
				close(released)
			}
		}
	}
	return held
}
