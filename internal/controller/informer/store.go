package informer

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Listener hears of a change: before is nil for a new object, and after is nil for a deleted one.
// An object that was replaced by another of the same name is a deletion and then a creation.
// It is called with the store locked, so it must neither block nor use the store.
type Listener func(before, after metav1.Object)

// Store holds objects by name and tells listeners of changes. The zero value is empty and ready.
type Store struct {
	mu        sync.RWMutex
	objects   map[string]metav1.Object
	listeners []*Listener
}

// Get returns the named object, or nil.
func (s *Store) Get(name string) metav1.Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.objects[name]
}

// List returns the objects in no particular order.
func (s *Store) List() []metav1.Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.objects))
}

// Listen tells listener of every object now present and of every later change, until stop returns.
func (s *Store) Listen(listener Listener) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, &listener)
	for _, object := range s.objects {
		listener(nil, object)
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listeners = slices.DeleteFunc(s.listeners, func(l *Listener) bool { return l == &listener })
	}
}

func (s *Store) put(object metav1.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.putLocked(object)
}

func (s *Store) delete(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deleteLocked(name)
}

// replace turns a fresh list into the changes that were missed, deletions included.
func (s *Store) replace(objects map[string]metav1.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.objects {
		if objects[name] == nil {
			s.deleteLocked(name)
		}
	}
	for _, object := range objects {
		s.putLocked(object)
	}
}

func (s *Store) putLocked(object metav1.Object) {
	name := object.GetName()
	before := s.objects[name]
	switch {
	case before == nil:
	case before.GetUID() != object.GetUID():
		s.deleteLocked(name)
		before = nil
	case before.GetResourceVersion() == object.GetResourceVersion():
		return
	}
	if s.objects == nil {
		s.objects = map[string]metav1.Object{}
	}
	object.SetManagedFields(nil)
	s.objects[name] = object
	s.tell(before, object)
}

func (s *Store) deleteLocked(name string) {
	if before := s.objects[name]; before != nil {
		delete(s.objects, name)
		s.tell(before, nil)
	}
}

func (s *Store) tell(before, after metav1.Object) {
	for _, listener := range s.listeners {
		(*listener)(before, after)
	}
}
