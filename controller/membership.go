package controller

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/controller/informer"
)

// namespaceListener turns changes into additions and removals. The watch has the tenant selector,
// so losing the label looks like deletion, whether it is seen live or only in a relist.
func (m *Manager) namespaceListener(ctx context.Context) informer.Listener {
	return func(before, after metav1.Object) {
		switch {
		case after == nil:
			m.remove(before.GetName(), before.GetUID())
		case after.GetDeletionTimestamp() != nil:
			m.remove(after.GetName(), after.GetUID())
		default:
			m.add(ctx, after.GetName(), after.GetUID())
		}
	}
}

// add makes a namespace a tenant, unless it is one. It does not block.
func (m *Manager) add(ctx context.Context, name string, uid types.UID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	previous := m.latest[name]
	if previous != nil {
		if previous.uid == uid && previous.ctx.Err() == nil {
			previous.member = true
			return
		}
		previous.cancel()
	}
	m.incarnations++
	inc := newIncarnation(ctx, m, identity{name, uid, m.incarnations}, previous)
	m.latest[name] = inc
	m.running.Go(func() {
		inc.run()
		m.forget(inc)
	})
}

// remove ends a namespace's membership, if it has one. It does not block.
func (m *Manager) remove(name string, uid types.UID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	inc := m.latest[name]
	if inc == nil || inc.uid != uid {
		return
	}
	inc.member = false
	if m.options.Removal == DispatchRemove {
		inc.cancel()
	}
}

// forget drops the record of an incarnation that has ended, but never its successor's.
func (m *Manager) forget(inc *incarnation) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.latest[inc.name] == inc {
		delete(m.latest, inc.name)
	}
}

// IsTenant reports whether a namespace is a tenant now, whatever its phase.
// It turns false as soon as removal begins, under either [Removal] strategy.
func (m *Manager) IsTenant(name string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	inc := m.latest[name]
	return inc != nil && inc.member && inc.ctx.Err() == nil
}

// listed returns the incarnations that are tenants or are being removed.
func (m *Manager) listed() []*incarnation {
	m.mu.RLock()
	defer m.mu.RUnlock()
	list := make([]*incarnation, 0, len(m.latest))
	for _, inc := range m.latest {
		if inc.member || inc.ctx.Err() != nil {
			list = append(list, inc)
		}
	}
	return list
}
