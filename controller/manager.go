package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/controller/apiclient"
	"github.com/kubechurn/kubechurn/internal/controller/informer"
)

var namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}

// Manager follows which namespaces are tenants, and runs the subscribers for each.
// It is a controller-runtime Runnable.
type Manager struct {
	options     Options
	subscribers []Subscriber
	client      *apiclient.Client
	watcher     *informer.Informer
	starting    chan struct{}
	running     sync.WaitGroup
	started     atomic.Bool
	stopping    atomic.Bool

	mu sync.RWMutex
	// latest holds each name's newest incarnation until that has ended.
	latest       map[string]*incarnation
	incarnations uint64
}

// New returns a manager that is ready to start. It makes no request.
func New(config *rest.Config, options Options, subscribers ...Subscriber) (*Manager, error) {
	if config == nil {
		return nil, errors.New("controller: the config is nil")
	}
	options = options.withDefaults()
	if err := errors.Join(options.validate(), validateSubscribers(subscribers)); err != nil {
		return nil, fmt.Errorf("controller: %w", err)
	}
	client, err := apiclient.New(config, options.Scheme)
	if err != nil {
		return nil, fmt.Errorf("controller: %w", err)
	}
	return &Manager{
		options:     options,
		subscribers: slices.Clone(subscribers),
		client:      client,
		watcher:     informer.New(client.In("", namespaces).Matching(options.Selector)),
		starting:    make(chan struct{}, options.MaxStarting),
		latest:      map[string]*incarnation{},
	}, nil
}

// Start runs until ctx ends. It then removes every tenant, and returns nil when their goroutines
// have exited and its connections are closed. API errors are retried, never returned.
// A manager can be started once.
func (m *Manager) Start(ctx context.Context) error {
	if m.started.Swap(true) {
		return errors.New("controller: the manager was already started")
	}
	defer m.client.Close()
	defer m.watcher.Listen(m.namespaceListener(ctx))()
	m.running.Go(func() { m.sweep(ctx) })
	m.watcher.Run(ctx, m.options.Logger.With("resource", namespaces.Resource))
	m.stopping.Store(true)
	m.running.Wait()
	return nil
}

// sweep cuts short the back-off of every failed subscriber, at intervals.
func (m *Manager) sweep(ctx context.Context) {
	ticker := time.NewTicker(m.options.SweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, inc := range m.listed() {
			for _, s := range inc.subscriptions {
				s.retryNow()
			}
		}
	}
}
