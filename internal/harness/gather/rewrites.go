package gather

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
)

// Rewrites returns an observer that records what each write does to the finished results, by reading them before and
// after it. isTouchedVersion knows the resourceVersions that a touch has given to inputs.
func Rewrites(s *session.Session, isResult func(objects.Ref, *unstructured.Unstructured) bool, isTouchedVersion func(string) bool) session.WriteObserver {
	return func(ctx context.Context, r *history.Request, target objects.Ref) (after func()) {
		if r.Verb == "create" || r.Subresource == "status" {
			return nil
		}
		ctx = context.WithoutCancel(ctx)
		// If the objects cannot be read, the write will fail too.
		before, _ := s.Prober.Objects.Candidates(ctx, target, nil)
		before = slices.DeleteFunc(before, func(o unstructured.Unstructured) bool {
			return o.GetDeletionTimestamp() != nil || !isResult(objects.Ref{Resource: target.Resource, Namespace: o.GetNamespace(), Name: o.GetName()}, &o)
		})
		return func() {
			for _, old := range before {
				now, err := s.Prober.Objects.Get(ctx, objects.Ref{Resource: target.Resource, Namespace: old.GetNamespace(), Name: old.GetName()})
				rewrite := history.Rewrite{Process: r.Process, Resource: r.GroupResource(), Namespace: old.GetNamespace(), Name: old.GetName(), Role: generalise(old.GetName())}
				isDeleted := now == nil || now.GetUID() != old.GetUID() || now.GetDeletionTimestamp() != nil
				if !isDeleted {
					eachChange("", contentsOf(&old), contentsOf(now), func(path string, value any) {
						rewrite.Fields = slices.Compact(append(rewrite.Fields, path))
						rewrite.NotesVersion = rewrite.NotesVersion || isTouchedVersion(fmt.Sprint(value))
					})
				}
				if err == nil && (isDeleted || rewrite.Fields != nil) {
					s.Recorder.Record(history.Event{Rewrite: &rewrite})
				}
			}
		}
	}
}

// contentsOf leaves out the status, and the metadata that the API server keeps.
func contentsOf(object *unstructured.Unstructured) map[string]any {
	contents, metadata := maps.Clone(object.Object), map[string]any{}
	for _, key := range comparedMetadata {
		metadata[key] = object.Object["metadata"].(map[string]any)[key]
	}
	contents["metadata"], contents["status"] = metadata, nil
	return contents
}

// eachChange visits the fields that differ, in order. Times count and so does the order of a list, since either is
// enough to roll a workload.
func eachChange(path string, before, after any, visit func(path string, value any)) {
	oldFields, wasMap := before.(map[string]any)
	fields, isMap := after.(map[string]any)
	oldItems, _ := before.([]any)
	items, _ := after.([]any)
	switch {
	case reflect.DeepEqual(before, after):
	case wasMap || isMap:
		for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(oldFields)), maps.Keys(fields))))) {
			eachChange(path+"."+generalise(key), oldFields[key], fields[key], visit)
		}
	case len(items) > 0 && len(items) == len(oldItems):
		for i := range items {
			eachChange(path+"[]", oldItems[i], items[i], visit)
		}
	default:
		visit(path, after)
	}
}
