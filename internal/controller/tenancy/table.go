package tenancy

import "sync"

// Table holds a part's state for each tenant. The zero value is empty and ready.
type Table[T any] struct{ states sync.Map }

// Get returns a tenant's state, or nil.
func (t *Table[T]) Get(namespace string) *T {
	value, _ := t.states.Load(namespace)
	state, _ := value.(*T)
	return state
}

// Put sets a tenant's state.
func (t *Table[T]) Put(namespace string, state *T) { t.states.Store(namespace, state) }

// Delete drops a tenant's state.
func (t *Table[T]) Delete(namespace string) { t.states.Delete(namespace) }
