package proxy

import (
	"reflect"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// versions simulates etcd's compaction, for the subject alone. It tracks the newest resourceVersion that has passed
// through the proxy. That is enough, since the subject cannot resume from any other, and the proxy has no credentials
// with which to ask for the current one.
type versions struct {
	mu       sync.Mutex
	newest   uint64
	expiries []expiry
}

// expiry refuses matching watches that resume from a version up to and including through.
type expiry struct {
	match   scenario.Match
	through uint64
	// relisted is the oldest version that a list has returned since. If little has changed, that is one of the
	// expired ones, and a watch from it must work or a correct client would relist for ever.
	relisted map[collection]uint64
}

// collection is what a process lists and then watches.
type collection struct {
	process, group, resource, namespace string
}

func collectionOf(r *history.Request) collection {
	return collection{process: r.Process, group: r.Group, resource: r.Resource, namespace: r.Namespace}
}

func (v *versions) saw(version uint64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.newest = max(v.newest, version)
}

func (v *versions) latest() uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.newest
}

// listed notes the version of a list or streaming list, before the subject receives it.
func (v *versions) listed(r *history.Request, version uint64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.newest = max(v.newest, version)
	listed := collectionOf(r)
	for _, e := range v.expiries {
		oldest, known := e.relisted[listed]
		if version != 0 && version <= e.through && (!known || version < oldest) {
			e.relisted[listed] = version
		}
	}
}

func (v *versions) expire(match scenario.Match) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.expiries = slices.DeleteFunc(v.expiries, func(e expiry) bool { return reflect.DeepEqual(e.match, match) })
	v.expiries = append(v.expiries, expiry{match: match, through: v.newest, relisted: map[collection]uint64{}})
}

// expired reports whether a watch that resumes from this version gets 410.
func (v *versions) expired(r *history.Request, version uint64) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	own, everywhere := collectionOf(r), collectionOf(r)
	everywhere.namespace = ""
	return version != 0 && slices.ContainsFunc(v.expiries, func(e expiry) bool {
		return version <= e.through && e.match.Matches(r) && !e.revived(own, version) && !e.revived(everywhere, version)
	})
}

func (e expiry) revived(c collection, version uint64) bool {
	oldest, known := e.relisted[c]
	return known && version >= oldest
}
