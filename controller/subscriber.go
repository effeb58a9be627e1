package controller

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/controller/backoff"
)

const (
	maxRetryDelay = 5 * time.Minute
	// A subscriber that was active this long before failing starts its back-off afresh.
	stableAfter = time.Minute
)

// Subscriber is one piece of per-tenant work. Subscribers run in parallel, and so do tenants.
// For one subscriber and one namespace name, Add and Remove strictly alternate, so state may be
// kept by name.
type Subscriber struct {
	// Name is required and unique. It appears in errors, metrics and the status listing.
	Name string
	// Add starts the work and returns. Its context lasts until the tenant is removed or the
	// subscriber fails. An error, a cache that does not sync, or a panic in Add, a handler or
	// a goroutine of [Tenant.Go] fails the subscriber: it is stopped, removed and added again later.
	Add func(ctx context.Context, tenant *Tenant) error
	// Remove is optional. It follows every Add, even a failed one, once the context has ended
	// and the subscriber's handlers and goroutines have returned.
	Remove func(tenant *Tenant)
}

func validateSubscribers(subscribers []Subscriber) error {
	seen := map[string]bool{}
	for i, s := range subscribers {
		switch {
		case s.Name == "":
			return fmt.Errorf("subscriber %d has no Name", i+1)
		case s.Add == nil:
			return fmt.Errorf("subscriber %q has no Add", s.Name)
		case seen[s.Name]:
			return fmt.Errorf("two subscribers are named %q", s.Name)
		}
		seen[s.Name] = true
	}
	return nil
}

// subscription runs one subscriber for one incarnation.
type subscription struct {
	Subscriber
	inc *incarnation
	// predecessor is the done channel of the same subscriber in the name's previous incarnation.
	predecessor <-chan struct{}
	tried       chan struct{}
	done        chan struct{}
	retry       chan struct{}

	mu    sync.Mutex
	phase Phase
	err   error
}

func newSubscription(inc *incarnation, subscriber Subscriber) *subscription {
	return &subscription{
		Subscriber: subscriber,
		inc:        inc,
		tried:      make(chan struct{}),
		done:       make(chan struct{}),
		retry:      make(chan struct{}, 1),
		phase:      Registering,
	}
}

func (s *subscription) run() {
	defer close(s.done)
	if s.predecessor != nil {
		<-s.predecessor
	}
	delays := backoff.Delays{First: s.inc.manager.options.RetryDelay, Max: maxRetryDelay}
	for s.inc.ctx.Err() == nil {
		if active := s.attempt(); active > stableAfter {
			delays.Reset()
		}
		backoff.Sleep(s.inc.ctx, delays.Next(), s.retry)
	}
}

// attempt adds the subscriber, and removes it on failure or at the incarnation's end.
// It returns how long the subscriber was active.
func (s *subscription) attempt() (active time.Duration) {
	tenant := newTenant(s.inc)
	err := contain(s.inc.log, func() error { return s.Add(tenant.ctx, tenant) })
	if err == nil {
		err = tenant.WaitForSync()
	}
	if err == nil {
		s.setState(Active, nil)
		since := time.Now()
		<-tenant.ctx.Done()
		active = time.Since(since)
	}
	tenant.fail(err)
	if s.inc.ctx.Err() == nil {
		err = context.Cause(tenant.ctx)
		s.setState(Failed, err)
		s.inc.log.Warn("Subscriber failed", "subscriber", s.Name, "error", err)
	}
	tenant.drain()
	if s.Remove != nil {
		// There is nothing left to fail, and contain has logged the panic.
		_ = contain(s.inc.log, func() error { s.Remove(tenant); return nil })
	}
	return active
}

func (s *subscription) setState(phase Phase, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == Registering {
		close(s.tried)
	}
	s.phase, s.err = phase, err
}

func (s *subscription) state() (Phase, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.phase, s.err
}

func (s *subscription) retryNow() {
	if phase, _ := s.state(); phase == Failed {
		select {
		case s.retry <- struct{}{}:
		default:
		}
	}
}

// contain turns a panic into an error, and logs its stack.
func contain(log *slog.Logger, f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panicked: %v", value)
			log.Error("Subscriber panicked", "value", value, "stack", string(debug.Stack()))
		}
	}()
	return f()
}
