// Package executor gives functions pods to run in, in three ways.
package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

var (
	errNoTenant = errors.New("the executor does not serve this namespace")
	errNotReady = errors.New("no pod is ready for the function yet")
)

// Executor is one way of running functions. As a subscriber, it must handle both Add and Remove.
type Executor interface {
	tenancy.Subscriber
	// Locate returns the address of a pod that runs the function, and waits for one until ctx ends.
	Locate(ctx context.Context, function fscache.Function) (string, error)
	// Release gives up the pod of a service that has been idle.
	Release(service fscache.Service)
}

// Set is the three executors and the cache that they share.
type Set struct {
	cache         fscache.Interface
	coldStartWait time.Duration
	executors     []Executor
}

// NewSet returns executors that make a caller wait for a pod for coldStartWait at most.
func NewSet(deps workload.Deps, cache fscache.Interface, coldStartWait time.Duration) *Set {
	return &Set{cache: cache, coldStartWait: coldStartWait, executors: []Executor{
		newPoolManager(deps, cache), newNewDeploy(deps, cache), newContainer(deps, cache),
	}}
}

// Subscribers returns the executors.
func (s *Set) Subscribers() []tenancy.Subscriber {
	var subscribers []tenancy.Subscriber
	for _, e := range s.executors {
		subscribers = append(subscribers, e)
	}
	return subscribers
}

func (s *Set) of(executorType v1.ExecutorType) Executor {
	for _, e := range s.executors {
		if e.Name() == string(executorType) {
			return e
		}
	}
	return nil
}

// Locate returns the address of a pod that runs the function.
func (s *Set) Locate(ctx context.Context, function fscache.Function) (string, error) {
	e := s.of(function.Executor)
	if e == nil {
		return "", fmt.Errorf("unknown executor type %q", function.Executor)
	}
	ctx, cancel := context.WithTimeout(ctx, s.coldStartWait)
	defer cancel()
	return e.Locate(ctx, function)
}

// Forget drops an address that did not answer, so that the next call prepares a pod afresh.
func (s *Set) Forget(_ context.Context, address string) { s.cache.DropAddress(address) }

// Reap releases idle services until ctx ends.
func (s *Set) Reap(ctx context.Context, interval, idleTimeout time.Duration) {
	s.cache.Reap(ctx, interval, idleTimeout, func(service fscache.Service) { s.of(service.Executor).Release(service) })
}
