package controller

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Tenant is one subscriber's hold on one tenant, from an Add until the matching Remove.
// Its methods are safe for concurrent use.
type Tenant struct {
	inc     *incarnation
	ctx     context.Context
	fail    context.CancelCauseFunc
	running sync.WaitGroup

	mu       sync.Mutex
	watches  []tenantWatch
	mailbox  []func()
	handling bool
}

func newTenant(inc *incarnation) *Tenant {
	t := &Tenant{inc: inc}
	t.ctx, t.fail = context.WithCancelCause(inc.ctx)
	return t
}

// Name returns the name of the namespace.
func (t *Tenant) Name() string { return t.inc.name }

// UID returns the UID of the namespace.
func (t *Tenant) UID() types.UID { return t.inc.uid }

// Incarnation tells this stay of the namespace from its others. A later one has a higher number.
func (t *Tenant) Incarnation() uint64 { return t.inc.number }

// Go runs f in a goroutine that removal waits for. f must return when its context, which is
// that of Add, ends. If it has ended already, f is not run.
func (t *Tenant) Go(f func(ctx context.Context)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.goLocked(f)
}

func (t *Tenant) goLocked(f func(ctx context.Context)) {
	if t.ctx.Err() != nil {
		return
	}
	t.running.Go(func() {
		if err := contain(t.inc.log, func() error { f(t.ctx); return nil }); err != nil {
			t.fail(err)
		}
	})
}

// post queues a handler call. A goroutine exists only while calls are waiting: an idle
// subscriber costs nothing, and a slow one does not hold up the informer that it shares.
func (t *Tenant) post(call func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return
	}
	t.mailbox = append(t.mailbox, call)
	if !t.handling {
		t.handling = true
		t.goLocked(t.handle)
	}
}

func (t *Tenant) handle(ctx context.Context) {
	for calls := t.collect(); len(calls) > 0; calls = t.collect() {
		for _, call := range calls {
			if ctx.Err() != nil {
				return
			}
			call()
		}
	}
}

func (t *Tenant) collect() []func() {
	t.mu.Lock()
	defer t.mu.Unlock()
	calls := t.mailbox
	t.mailbox, t.handling = nil, len(calls) > 0
	return calls
}

// drain waits for handlers and goroutines after the context has ended, and detaches the handlers.
func (t *Tenant) drain() {
	// Whoever saw a live context under the lock has been counted once the lock is free.
	t.mu.Lock()
	t.mailbox = nil
	t.mu.Unlock()
	t.running.Wait()
	for _, w := range t.currentWatches() {
		w.detach()
	}
}
