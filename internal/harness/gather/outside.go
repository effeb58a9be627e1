package gather

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// outside counts, at the end of a cycle, the objects that the subject has made outside the scenario's namespaces.
func outside(s *session.Session) Collector {
	return func(m Moment) []Reading {
		if !m.isCycleToRead(history.MinSamples) {
			return nil
		}
		return []Reading{{"outside", func(ctx context.Context, _ bool) ([]history.Event, error) {
			made := slices.DeleteFunc(subjectsCreations(s.Recorder.History()), func(c session.Creation) bool {
				return s.Namespaces.WasMade(c.Namespace) || s.Prober.IsRetained(c.Ref)
			})
			found, err := stillExisting(ctx, s, made)
			kinds := map[[2]string]history.OutsideKind{}
			for _, c := range made {
				key := [2]string{history.ProcessOf(c.Process), c.Resource.GroupResource().String()}
				kinds[key] = history.OutsideKind{Process: key[0], Resource: key[1]}
			}
			for _, c := range found {
				// A Lease that is named after its holder is left by every process that is killed.
				if holder, _, _ := unstructured.NestedString(c.object.Object, "spec", "holderIdentity"); holder != "" && strings.Contains(c.Name, holder) {
					continue
				}
				key := [2]string{history.ProcessOf(c.Process), c.Resource.GroupResource().String()}
				kind := kinds[key]
				if kind.Count++; kind.Count <= threshold.OldestObjectsShown {
					kind.Oldest = append(kind.Oldest, path.Join(c.Namespace, c.Name))
				}
				kinds[key] = kind
			}
			reading := &history.Outside{Cycle: m.Cycle, Cycles: m.Cycles, Load: m.Load}
			reading.Kinds = slices.SortedFunc(maps.Values(kinds), func(a, b history.OutsideKind) int {
				return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Resource, b.Resource))
			})
			return []history.Event{{Outside: reading}}, err
		}}}
	}
}
