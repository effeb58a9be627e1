package executor

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/queue"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

// podSource is the part of an executor that differs between the types, for one tenant.
type podSource interface {
	// serves reports whether a pod can run the function as that now stands.
	serves(pod *corev1.Pod, function *v1.Function) bool
	// prepare returns a pod that is ready for calls, or nil if there is none yet.
	prepare(ctx context.Context, function *v1.Function) (*corev1.Pod, error)
}

// starter finds pods for one tenant's functions of one executor type. Callers never touch the API
// server: they queue a start and wait, so that retries back off however often a function is called.
type starter struct {
	tenant    tenancy.Tenant
	executor  v1.ExecutorType
	cache     fscache.Interface
	source    podSource
	functions tenancy.Lister[*v1.Function]
	pods      tenancy.Lister[*corev1.Pod]
	starts    *queue.Queue
	changes   signal
}

func newStarter(deps workload.Deps, cache fscache.Interface, tenant tenancy.Tenant, executor v1.ExecutorType, source podSource) *starter {
	s := &starter{tenant: tenant, executor: executor, cache: cache, source: source}
	s.starts = deps.Queue(tenant, string(executor)+" start", s.start)
	s.functions = tenancy.Watch(tenant, workload.Functions, func(before, after *v1.Function) {
		if after == nil {
			cache.DropFunction(tenant.Name(), before.Name, executor)
		}
		s.changes.fire()
	})
	s.pods = tenancy.Watch(tenant, workload.Pods, func(_, _ *corev1.Pod) { s.changes.fire() })
	return s
}

// locate accepts a nil starter, which is that of a namespace that is not a tenant.
func (s *starter) locate(ctx context.Context, function fscache.Function) (string, error) {
	if s == nil {
		return "", errNoTenant
	}
	for {
		changed := s.changes.next()
		if current := s.functions.Get(function.Name); current != nil && current.UID == function.UID {
			if address := s.cached(current); address != "" {
				return address, nil
			}
			s.starts.Add(function.Name)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return "", errNotReady
		case <-s.tenant.Context().Done():
			return "", errNoTenant
		}
	}
}

// cached returns the function's address if the pod behind it is still right, or else "".
func (s *starter) cached(function *v1.Function) string {
	service, ok := s.cache.Use(function.UID)
	if !ok || service.Executor != s.executor {
		return ""
	}
	pod := s.pods.Get(service.Pod)
	if pod == nil || pod.UID != service.PodUID || !s.source.serves(pod, function) {
		return ""
	}
	return workload.Address(pod)
}

func (s *starter) start(ctx context.Context, name string) error {
	function := s.functions.Get(name)
	if function == nil || function.Spec.Executor != s.executor || s.cached(function) != "" {
		return nil
	}
	pod, err := s.source.prepare(ctx, function)
	if err != nil || pod == nil {
		return err
	}
	s.cache.Put(fscache.Service{
		Function: fscache.Function{Namespace: function.Namespace, Name: name, UID: function.UID, Executor: s.executor},
		Pod:      pod.Name,
		PodUID:   pod.UID,
		Address:  workload.Address(pod),
	})
	s.changes.fire()
	return nil
}

// signal wakes all who wait for the next change.
type signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}

// base is what the executor types have in common.
type base struct {
	executor v1.ExecutorType
	deps     workload.Deps
	cache    fscache.Interface
	starters tenancy.Table[starter]
}

func (b *base) Name() string { return string(b.executor) }

func (b *base) Locate(ctx context.Context, function fscache.Function) (string, error) {
	return b.starters.Get(function.Namespace).locate(ctx, function)
}

// serve waits for the tenant's caches, then starts the queues and takes calls.
func (b *base) serve(s *starter, queues ...*queue.Queue) error {
	if err := s.tenant.WaitForSync(); err != nil {
		return err
	}
	for _, q := range append(queues, s.starts) {
		q.Start()
	}
	b.starters.Put(s.tenant.Name(), s)
	return nil
}

func (b *base) forget(namespace string) {
	b.starters.Delete(namespace)
	b.cache.DropNamespace(namespace, b.executor)
}

// ownerOf is a function as the owner of the objects that run it.
func ownerOf(function *v1.Function, executor v1.ExecutorType) workload.Owner {
	return workload.Owner{Object: function, Kind: "Function", Role: string(executor)}
}

// imageOf returns the image of a function's environment, or "" if that does not exist.
func imageOf(function *v1.Function, environments tenancy.Lister[*v1.Environment]) string {
	if environment := environments.Get(function.Spec.Environment); environment != nil {
		return environment.Spec.Image
	}
	return ""
}
