package controller

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/controller/informer"
)

// startLease is how long a tenant counts against Options.MaxStarting at most.
const startLease = 500 * time.Millisecond

type identity struct {
	name   string
	uid    types.UID
	number uint64
}

// incarnation is one stay of one namespace as a tenant.
type incarnation struct {
	identity
	manager       *Manager
	ctx           context.Context
	cancel        context.CancelFunc
	log           *slog.Logger
	subscriptions []*subscription
	member        bool // guarded by manager.mu

	mu        sync.Mutex
	informers map[Resource]*informer.Informer
	informing sync.WaitGroup
}

func newIncarnation(ctx context.Context, m *Manager, id identity, previous *incarnation) *incarnation {
	inc := &incarnation{
		identity:  id,
		manager:   m,
		log:       m.options.Logger.With("tenant", id.name, "incarnation", id.number),
		member:    true,
		informers: map[Resource]*informer.Informer{},
	}
	inc.ctx, inc.cancel = context.WithCancel(ctx)
	for i, subscriber := range m.subscribers {
		s := newSubscription(inc, subscriber)
		if previous != nil {
			s.predecessor = previous.subscriptions[i].done
		}
		inc.subscriptions = append(inc.subscriptions, s)
	}
	return inc
}

// run returns when the incarnation has been cancelled and nothing of it is left running.
func (inc *incarnation) run() {
	inc.start()
	<-inc.ctx.Done()
	for _, s := range inc.subscriptions {
		<-s.done
	}
	inc.informing.Wait()
	inc.log.Info("Tenant removed")
}

// start launches the subscriptions, and holds a starting slot until each has had its first try.
func (inc *incarnation) start() {
	select {
	case inc.manager.starting <- struct{}{}:
		defer func() { <-inc.manager.starting }()
	case <-inc.ctx.Done():
		// They add nothing now, but a successor's turn comes only after theirs.
	}
	for _, s := range inc.subscriptions {
		go s.run()
	}
	inc.log.Info("Tenant added", "uid", inc.uid)
	lease, cancel := context.WithTimeout(inc.ctx, startLease)
	defer cancel()
	for _, s := range inc.subscriptions {
		select {
		case <-s.tried:
		case <-lease.Done():
			return
		}
	}
}

// informerFor returns the informer that all subscribers share. It outlives a subscriber that
// gives up on it, so a list that is slower than the sync deadline still completes.
func (inc *incarnation) informerFor(resource Resource) *informer.Informer {
	inc.mu.Lock()
	defer inc.mu.Unlock()
	shared := inc.informers[resource]
	if shared == nil {
		shared = informer.New(inc.manager.client.In(inc.name, resource.GroupVersionResource).Matching(resource.Selector))
		inc.informers[resource] = shared
		inc.informing.Go(func() { shared.Run(inc.ctx, inc.log.With("resource", resource.Resource)) })
	}
	return shared
}
