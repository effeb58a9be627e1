package proxy_test

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedv1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// write changes an object, of which its caller has seen that version.
type write func(ctx context.Context, maps typedv1.ConfigMapInterface, seen *corev1.ConfigMap) error

func patchOf(kind types.PatchType, text func(seen *corev1.ConfigMap) string) write {
	return func(ctx context.Context, maps typedv1.ConfigMapInterface, seen *corev1.ConfigMap) error {
		_, err := maps.Patch(ctx, seen.Name, kind, []byte(text(seen)), metav1.PatchOptions{FieldManager: "subject"})
		return err
	}
}

func writesOfEveryForm() map[string]write {
	writes := map[string]write{}
	for suffix, version := range map[string]func(*corev1.ConfigMap) string{
		" with a version": (*corev1.ConfigMap).GetResourceVersion,
		" without one":    func(*corev1.ConfigMap) string { return "" },
	} {
		writes["update"+suffix] = func(ctx context.Context, maps typedv1.ConfigMapInterface, seen *corev1.ConfigMap) error {
			_, err := maps.Update(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: seen.Name, ResourceVersion: version(seen)}}, metav1.UpdateOptions{})
			return err
		}
		writes["delete"+suffix] = func(ctx context.Context, maps typedv1.ConfigMapInterface, seen *corev1.ConfigMap) error {
			preconditions := &metav1.Preconditions{UID: &seen.UID}
			if version(seen) != "" {
				preconditions.ResourceVersion = &seen.ResourceVersion
			}
			return maps.Delete(ctx, seen.Name, metav1.DeleteOptions{Preconditions: preconditions})
		}
		for _, kind := range []types.PatchType{types.MergePatchType, types.StrategicMergePatchType, types.ApplyYAMLPatchType} {
			writes[string(kind)+suffix] = patchOf(kind, func(seen *corev1.ConfigMap) string {
				return fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q, "resourceVersion": %q}, "data": {"a": "b"}}`, seen.Name, version(seen))
			})
		}
		writes["JSON patch of the metadata"+suffix] = patchOf(types.JSONPatchType, func(seen *corev1.ConfigMap) string {
			return fmt.Sprintf(`[{"op": "replace", "path": "/metadata", "value": {"name": %q, "resourceVersion": %q}}]`, seen.Name, version(seen))
		})
	}
	for _, op := range []string{"test", "replace"} {
		writes["JSON patch with a "+op+" of the version"] = patchOf(types.JSONPatchType, func(seen *corev1.ConfigMap) string {
			return fmt.Sprintf(`[{"op": "add", "path": "/data", "value": {"a": "b"}}, {"op": %q, "path": "/metadata/resourceVersion", "value": %q}]`, op, seen.ResourceVersion)
		})
	}
	writes["JSON patch that tests another field"] = patchOf(types.JSONPatchType, func(seen *corev1.ConfigMap) string {
		return fmt.Sprintf(`[{"op": "test", "path": "/metadata/uid", "value": %q}, {"op": "add", "path": "/data", "value": {"a": "b"}}]`, seen.UID)
	})
	return writes
}

// Each write is sent once straight to the API server after a racing one, and once through the fault.
func TestConflictHitsJustTheWritesThatLoseARealRace(t *testing.T) {
	t.Parallel()
	for _, w := range []wire{{}, {protobuf: true}} {
		var r *rig
		race := func(name string) error {
			_, err := r.direct.Patch(r.ctx, name, types.MergePatchType, []byte(`{"metadata": {"labels": {"raced": "yes"}}}`), metav1.PatchOptions{})
			return err
		}
		r = newRig(t, w, func(o *proxy.Options) {
			o.BumpVersion = func(_ context.Context, request *history.Request) bool { return race(request.Name) == nil }
		})
		fresh := func() *corev1.ConfigMap {
			made, err := r.direct.Create(r.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "c-"}}, metav1.CreateOptions{})
			r.Expect(err).NotTo(HaveOccurred())
			return made
		}
		r.arm(scenario.Fault{Conflict: true})
		refused := 0
		for name, write := range writesOfEveryForm() {
			seen := fresh()
			r.Expect(race(seen.Name)).To(Succeed())
			losesRace := write(r.ctx, r.direct, seen) != nil
			if losesRace {
				refused++
			}
			r.Expect(write(r.ctx, r.maps, fresh()) != nil).To(Equal(losesRace), name)
			requests, responses := r.requests(), r.responses()
			r.Expect(requests[len(requests)-1].Unconditional).To(Equal(!losesRace), name)
			r.Expect(responses[len(responses)-1].Injected).To(Equal(losesRace), name)
		}
		r.Expect(refused).To(Equal(8), "the writes that name a version")
	}
}
