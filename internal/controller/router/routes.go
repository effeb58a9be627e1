package router

import (
	"context"
	"slices"
	"sync"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

// routes is one tenant's routing table. Each has its own, so that no tenant's
// coming or going rebuilds or locks another's.
type routes struct {
	ctx       context.Context
	functions tenancy.Lister[*v1.Function]

	mu     sync.RWMutex
	byPath map[string][]*v1.HTTPTrigger
}

func (r *routes) triggerChanged(before, after *v1.HTTPTrigger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if before != nil {
		path := before.Spec.Path
		r.byPath[path] = slices.DeleteFunc(r.byPath[path], func(t *v1.HTTPTrigger) bool { return t.Name == before.Name })
		if len(r.byPath[path]) == 0 {
			delete(r.byPath, path)
		}
	}
	if after != nil {
		r.byPath[after.Spec.Path] = append(r.byPath[after.Spec.Path], after)
	}
}

// trigger returns the trigger of a path, or nil. Of several, the first by name wins.
func (r *routes) trigger(path string) *v1.HTTPTrigger {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var first *v1.HTTPTrigger
	for _, trigger := range r.byPath[path] {
		if first == nil || trigger.Name < first.Name {
			first = trigger
		}
	}
	return first
}
