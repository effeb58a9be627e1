package stranger

import (
	"cmp"
	"context"
	"encoding/base64"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

const (
	// key is that of the stranger's label, annotation and finalizer.
	key = "kubechurn.io/stranger"
	// reactionTime is how long the stranger takes to put back what was taken off.
	reactionTime = 20 * time.Millisecond
)

// accountLists are the lists of a ServiceAccount to which other controllers add, as those of OpenShift do.
var accountLists = []string{"imagePullSecrets", "secrets"}

func isAccount(o *unstructured.Unstructured) bool {
	return o.GetAPIVersion() == "v1" && o.GetKind() == "ServiceAccount"
}

// addShared adds to the fields that any controller may add to. The stranger insists on these.
func addShared(o *unstructured.Unstructured) {
	o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{key: "true"}))
	o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{key: "true"}))
	for _, list := range accountLists {
		if items, _ := o.Object[list].([]any); isAccount(o) && !slices.ContainsFunc(items, isStrangersItem) {
			o.Object[list] = append(items, map[string]any{"name": Name})
		}
	}
}

func isStrangersItem(item any) bool { return reflect.DeepEqual(item, map[string]any{"name": Name}) }

func hasShared(o *unstructured.Unstructured) bool {
	marked := o.DeepCopy()
	addShared(marked)
	return reflect.DeepEqual(marked, o)
}

func hasKey(o *unstructured.Unstructured) bool {
	data, _ := o.Object["data"].(map[string]any)
	return data[Name] != nil
}

func hasFinalizer(o *unstructured.Unstructured) bool {
	return o != nil && slices.Contains(o.GetFinalizers(), key)
}

func removeFinalizer(o *unstructured.Unstructured) {
	o.SetFinalizers(slices.DeleteFunc(o.GetFinalizers(), func(name string) bool { return name == key }))
}

func removeAll(o *unstructured.Unstructured) {
	removeFinalizer(o)
	unstructured.RemoveNestedField(o.Object, "metadata", "labels", key)
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", key)
	unstructured.RemoveNestedField(o.Object, "data", Name)
	for _, list := range accountLists {
		if items, isList := o.Object[list].([]any); isList && isAccount(o) {
			o.Object[list] = slices.DeleteFunc(items, isStrangersItem)
		}
	}
}

func whatWasTakenOff(r *history.Request, before, now *unstructured.Unstructured, isReleased bool) history.IntrusionKind {
	switch {
	case r.IsDelete(), isReleased:
	case hasFinalizer(before) && !hasFinalizer(now):
		return history.RemovedFinalizer
	case now != nil && (hasShared(before) && !hasShared(now) || hasKey(before) && !hasKey(now)):
		return history.RemovedField
	}
	return ""
}

// Editor is a stranger that adds to objects of the subject's, and looks after what it has added.
type Editor struct {
	guard *Guard
	// hold is how long its finalizer keeps a deleted object.
	hold time.Duration

	following context.Context
	stop      context.CancelFunc
	tasks     sync.WaitGroup
	// marked does not change once Follow has been called.
	marked map[types.UID]marked
}

type marked struct {
	*Claim
	isResult bool
}

// NewEditor returns one that has added nothing yet. Leave must be called.
func (g *Guard) NewEditor(ctx context.Context, hold time.Duration) *Editor {
	e := &Editor{guard: g, hold: hold, marked: map[types.UID]marked{}}
	e.following, e.stop = context.WithCancel(ctx)
	return e
}

// Mark puts the stranger's finalizer on an object and, if it is a result, all that it insists on. It reports whether the
// object is there and allows that.
func (e *Editor) Mark(ctx context.Context, tenant string, ref objects.Ref, isResult bool) (isMarked bool, err error) {
	c := e.guard.Protect(tenant, ref, nil)
	object, err := e.guard.Objects.Modify(ctx, ref, func(o *unstructured.Unstructured) {
		if !hasFinalizer(o) {
			o.SetFinalizers(append(o.GetFinalizers(), key))
		}
		if isResult {
			addShared(o)
		}
	})
	if !hasFinalizer(object) {
		e.guard.forget(c)
		return false, unlessRefused(err)
	}
	e.marked[object.GetUID()] = marked{c, isResult}
	return true, nil
}

// AddKey adds to the data of a ConfigMap or a Secret. The stranger does not insist on that, since a subject may rightly
// keep the data exactly as it wants it.
func (e *Editor) AddKey(ctx context.Context, ref objects.Ref) error {
	_, err := e.guard.Objects.Modify(ctx, ref, func(o *unstructured.Unstructured) {
		if hasFinalizer(o) {
			_ = unstructured.SetNestedField(o.Object, base64.StdEncoding.EncodeToString([]byte(Name)), "data", Name) // data is a map.
		}
	})
	return unlessRefused(err)
}

// Follow has the stranger react to changes of what it has marked, from now on.
func (e *Editor) Follow() error {
	watched := map[objects.Ref]bool{}
	for _, m := range e.marked {
		collection := objects.Ref{Resource: m.Resource, Namespace: m.Namespace}
		if watched[collection] {
			continue
		}
		changes, err := e.guard.Objects.Watch(e.following, collection)
		if err != nil {
			return err
		}
		watched[collection] = true
		e.tasks.Go(func() {
			defer changes.Stop()
			for change := range changes.ResultChan() {
				if o, isObject := change.Object.(*unstructured.Unstructured); isObject {
					e.react(o)
				}
			}
		})
	}
	return nil
}

func (e *Editor) react(o *unstructured.Unstructured) {
	m, isMarked := e.marked[o.GetUID()]
	switch {
	case !isMarked:
	case o.GetDeletionTimestamp() != nil && hasFinalizer(o):
		e.after(e.hold, func() error {
			e.guard.Record(history.Event{Stranger: &history.Stranger{Namespace: m.tenant, Does: "edit", LetsGo: true}})
			return e.undo(e.following, o.GetUID(), removeFinalizer)
		})
	case o.GetDeletionTimestamp() == nil && m.isResult && !hasShared(o):
		e.after(reactionTime, func() error { return e.edit(e.following, o.GetUID(), addShared) })
	}
}

// after is for reactions. One that a webhook refuses is tried again.
func (e *Editor) after(pause time.Duration, do func() error) {
	e.tasks.Go(func() {
		for poll.Sleep(e.following, pause) == nil && do() != nil {
			pause = max(pause, time.Second)
		}
	})
}

func (e *Editor) edit(ctx context.Context, uid types.UID, change func(*unstructured.Unstructured)) error {
	_, err := e.guard.Objects.Modify(ctx, e.marked[uid].Ref, func(o *unstructured.Unstructured) {
		if o.GetUID() == uid {
			change(o)
		}
	})
	return err
}

func (e *Editor) undo(ctx context.Context, uid types.UID, remove func(*unstructured.Unstructured)) error {
	e.guard.mu.Lock()
	e.marked[uid].isReleased = true
	e.guard.mu.Unlock()
	return e.edit(ctx, uid, remove)
}

// Leave takes back all that the stranger has added.
func (e *Editor) Leave(ctx context.Context) (err error) {
	e.stop()
	e.tasks.Wait()
	for uid, m := range e.marked {
		err = cmp.Or(err, e.undo(ctx, uid, removeAll))
		e.guard.forget(m.Claim)
	}
	return err
}
