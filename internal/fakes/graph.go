package fakes

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
)

// object is one state of an object of any kind.
type object struct {
	*metav1.ObjectMeta
	kind *kind
	// purgedAt is shared by an object's states. It is when the namespace controller last deleted the object, if it has.
	purgedAt *atomic.Pointer[time.Time]
}

func newObject(k *kind, partial *metav1.PartialObjectMetadata) *object {
	if partial == nil {
		return nil
	}
	return &object{ObjectMeta: &partial.ObjectMeta, kind: k, purgedAt: &atomic.Pointer[time.Time]{}}
}

// deletingWith reports whether the object is being deleted and waits for the finalizer.
func (o *object) deletingWith(finalizer string) bool {
	return o.DeletionTimestamp != nil && slices.Contains(o.Finalizers, finalizer)
}

// patch sets a field of the metadata, unless the object has changed since this state.
func (o *object) patch(ctx context.Context, field string, value any) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": o.ResourceVersion, field: value}})
	if err != nil {
		return err
	}
	_, err = o.kind.client.Namespace(o.Namespace).Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return ignoreNotFound(err)
}

// graph is the cached metadata of every object in the cluster. It lags, so it proves an object absent only if
// it has seen the deletion.
type graph struct {
	// onChange is set before any informer starts. One of its arguments may be nil.
	onChange func(before, after *object)

	// deleted has the UIDs of the objects that were lately seen to be deleted. No such object can come back.
	deleted *lru.Cache

	mu          sync.RWMutex
	byUID       map[types.UID]*object
	byKind      index[*kind]
	byNamespace index[string]
	byOwner     index[types.UID]
}

func newGraph() *graph {
	const deletionsKept = 1000
	return &graph{
		deleted: lru.New(deletionsKept),
		byUID:   map[types.UID]*object{}, byKind: index[*kind]{}, byNamespace: index[string]{}, byOwner: index[types.UID]{},
	}
}

// replace records an object's new state, or with nil its end.
func (g *graph) replace(uid types.UID, after *object) {
	g.mu.Lock()
	before := g.byUID[uid]
	if before != nil {
		delete(g.byUID, uid)
		g.byKind.remove(before.kind, uid)
		g.byNamespace.remove(before.Namespace, uid)
		for _, owner := range before.OwnerReferences {
			g.byOwner.remove(owner.UID, uid)
		}
	}
	if after != nil {
		if before != nil {
			after.purgedAt = before.purgedAt
		}
		g.byUID[uid] = after
		g.byKind.add(after.kind, after)
		g.byNamespace.add(after.Namespace, after)
		for _, owner := range after.OwnerReferences {
			g.byOwner.add(owner.UID, after)
		}
	}
	g.mu.Unlock()
	if before != nil || after != nil {
		g.onChange(before, after)
	}
}

func (g *graph) get(uid types.UID) *object {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.byUID[uid]
}

func (g *graph) count(k *kind) int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return len(g.byKind[k])
}

func (g *graph) ofKind(k *kind) []*object             { return lookUp(g, g.byKind, k) }
func (g *graph) inNamespace(name string) []*object    { return lookUp(g, g.byNamespace, name) }
func (g *graph) dependents(owner types.UID) []*object { return lookUp(g, g.byOwner, owner) }

func lookUp[K comparable](g *graph, in index[K], key K) []*object {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return slices.Collect(maps.Values(in[key]))
}

type index[K comparable] map[K]map[types.UID]*object

func (in index[K]) add(key K, o *object) {
	if in[key] == nil {
		in[key] = map[types.UID]*object{}
	}
	in[key][o.UID] = o
}

func (in index[K]) remove(key K, uid types.UID) {
	delete(in[key], uid)
	if len(in[key]) == 0 {
		delete(in, key)
	}
}
