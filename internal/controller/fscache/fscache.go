// Package fscache is the function service cache: it remembers which pod serves each function.
package fscache

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
)

// Function identifies a function and its executor.
type Function struct {
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	UID       types.UID       `json:"uid"`
	Executor  v1.ExecutorType `json:"executor"`
}

// Service is a pod that is ready to run a function.
type Service struct {
	Function
	Pod     string
	PodUID  types.UID
	Address string
}

// Interface is the cache as the executors use it.
type Interface interface {
	// Put replaces any service with the same function name, function UID or address.
	Put(service Service)
	// Use returns a function's service, and counts that as activity.
	Use(function types.UID) (Service, bool)
	DropFunction(namespace, name string, executor v1.ExecutorType)
	DropAddress(address string)
	DropNamespace(namespace string, executor v1.ExecutorType)
	// Reap drops idle services and passes them to release, until ctx ends.
	Reap(ctx context.Context, interval, idleTimeout time.Duration, release func(Service))
}

type entry struct {
	Service
	lastUsed time.Time
}

// Cache implements Interface. Dropping a namespace takes time only for that namespace's entries.
type Cache struct {
	mu          sync.Mutex
	byUID       map[types.UID]*entry
	byAddress   map[string]*entry
	byNamespace map[string]map[string]*entry
}

// New returns an empty cache.
func New() *Cache {
	return &Cache{byUID: map[types.UID]*entry{}, byAddress: map[string]*entry{}, byNamespace: map[string]map[string]*entry{}}
}

// Put implements Interface.
func (c *Cache) Put(service Service) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(c.byUID[service.UID])
	c.drop(c.byAddress[service.Address])
	c.drop(c.byNamespace[service.Namespace][service.Name])
	e := &entry{Service: service, lastUsed: time.Now()}
	if c.byNamespace[e.Namespace] == nil {
		c.byNamespace[e.Namespace] = map[string]*entry{}
	}
	c.byUID[e.UID], c.byAddress[e.Address], c.byNamespace[e.Namespace][e.Name] = e, e, e
}

// Use implements Interface.
func (c *Cache) Use(function types.UID) (Service, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.byUID[function]
	if e == nil {
		return Service{}, false
	}
	e.lastUsed = time.Now()
	return e.Service, true
}

// DropFunction drops the service that an executor has for a function.
func (c *Cache) DropFunction(namespace, name string, executor v1.ExecutorType) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.byNamespace[namespace][name]; e != nil && e.Executor == executor {
		c.drop(e)
	}
}

// DropAddress drops the service at an address.
func (c *Cache) DropAddress(address string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(c.byAddress[address])
}

// DropNamespace drops all that an executor has in a namespace.
func (c *Cache) DropNamespace(namespace string, executor v1.ExecutorType) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.byNamespace[namespace] {
		if e.Executor == executor {
			c.drop(e)
		}
	}
}

// Namespaces returns the namespaces that have services.
func (c *Cache) Namespaces() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	names := make([]string, 0, len(c.byNamespace))
	for name := range c.byNamespace {
		names = append(names, name)
	}
	return names
}

// Reap implements Interface. It makes no API request of its own.
func (c *Cache) Reap(ctx context.Context, interval, idleTimeout time.Duration, release func(Service)) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, service := range c.DropIdle(idleTimeout) {
			release(service)
		}
	}
}

// DropIdle drops and returns the services that have not been used for the given time.
func (c *Cache) DropIdle(idleTimeout time.Duration) []Service {
	c.mu.Lock()
	defer c.mu.Unlock()
	var idle []Service
	for _, e := range c.byUID {
		if time.Since(e.lastUsed) >= idleTimeout {
			idle = append(idle, e.Service)
			c.drop(e)
		}
	}
	return idle
}

func (c *Cache) drop(e *entry) {
	if e == nil {
		return
	}
	delete(c.byUID, e.UID)
	delete(c.byAddress, e.Address)
	delete(c.byNamespace[e.Namespace], e.Name)
	if len(c.byNamespace[e.Namespace]) == 0 {
		delete(c.byNamespace, e.Namespace)
	}
}
