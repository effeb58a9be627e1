// Package queue reconciles one tenant's keys, one at a time, and retries failures.
// Unlike client-go's work queue, it has no goroutine while it has no work.
package queue

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/controller/backoff"
)

const (
	// Besides each key's own back-off, the whole queue pauses after a failure. That bounds its
	// rate of failures however many keys are failing and however often they are added.
	firstPause = 10 * time.Millisecond
	maxPause   = 500 * time.Millisecond
	calmAfter  = 2 * time.Second
)

// Runner starts goroutines that end with a tenant.
type Runner interface {
	Go(f func(ctx context.Context))
}

// Queue holds keys until they have been reconciled.
type Queue struct {
	runner    Runner
	log       *slog.Logger
	reconcile func(ctx context.Context, key string) error

	// Whoever holds the turn may reconcile, and owns pauses and lastFailure.
	turn        chan struct{}
	pauses      backoff.Delays
	lastFailure time.Time

	mu      sync.Mutex
	started bool
	// pending has a key for as long as it has work; its channel is full when it has been added again.
	pending map[string]chan struct{}
}

// New returns a queue that collects keys until it is started.
func New(runner Runner, log *slog.Logger, reconcile func(ctx context.Context, key string) error) *Queue {
	return &Queue{
		runner:    runner,
		log:       log,
		reconcile: reconcile,
		turn:      make(chan struct{}, 1),
		pauses:    backoff.Delays{First: firstPause, Max: maxPause},
		pending:   map[string]chan struct{}{},
	}
}

// Start begins reconciling. Call it once, when the caches that reconcile reads have synced.
func (q *Queue) Start() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.started = true
	for key, added := range q.pending {
		q.launch(key, added)
	}
}

// Add asks for a reconciliation of key that begins after this call. It does not block.
func (q *Queue) Add(key string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if added, ok := q.pending[key]; ok {
		select {
		case added <- struct{}{}:
		default:
		}
		return
	}
	q.pending[key] = make(chan struct{}, 1)
	if q.started {
		q.launch(key, q.pending[key])
	}
}

func (q *Queue) launch(key string, added chan struct{}) {
	q.runner.Go(func(ctx context.Context) {
		delays := backoff.ForRequests()
		for {
			err := q.try(ctx, key, added)
			if err == nil && q.finish(key, added) {
				return
			}
			if err != nil && !backoff.Sleep(ctx, delays.After(err), added) {
				return
			}
		}
	})
}

func (q *Queue) try(ctx context.Context, key string, added chan struct{}) error {
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	select {
	case <-added:
	default:
	}
	err := q.reconcile(ctx, key)
	if err != nil && ctx.Err() == nil {
		q.log.Warn("Cannot reconcile; retrying", "key", key, "error", err)
		q.pause(ctx)
	}
	return err
}

func (q *Queue) pause(ctx context.Context) {
	if time.Since(q.lastFailure) > calmAfter {
		q.pauses.Reset()
	}
	q.lastFailure = time.Now()
	backoff.Sleep(ctx, q.pauses.Next(), nil)
}

// finish drops a key unless it has been added again.
func (q *Queue) finish(key string, added chan struct{}) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(added) > 0 {
		return false
	}
	delete(q.pending, key)
	return true
}
