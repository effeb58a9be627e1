package stranger

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// Model is a result of the subject's, after which the stranger makes an object of its own.
type Model struct {
	objects.Ref
	Object *unstructured.Unstructured
}

// Imitate makes a copy of the result under another name, with its labels, and controlled by the stranger. It returns nil
// if no such object can be made.
func (g *Guard) Imitate(ctx context.Context, tenant string, model Model) (*Claim, error) {
	const prefix, longestName = "stranger-", 63
	object, name := idleCopy(model.Object), prefix+model.Name
	object.SetName(strings.TrimRight(name[:min(len(name), longestName)], "-."))
	object.SetLabels(withoutJobLabels(model.Object.GetLabels()))
	return g.make(ctx, tenant, object, true)
}

// Precede makes an object under the name that the result will have for other work. It has no labels and no data. It
// returns nil if no such object can be made.
func (g *Guard) Precede(ctx context.Context, tenant string, model Model, modelsWork, work string, isControlled bool) (*Claim, error) {
	encoded, err := json.Marshal(idleCopy(model.Object))
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(strings.ReplaceAll(string(encoded), modelsWork, work))); err != nil {
		return nil, err
	}
	if HoldsData(object) {
		maps.DeleteFunc(object.Object, func(key string, _ any) bool { return !slices.Contains([]string{"apiVersion", "kind", "metadata"}, key) })
	}
	return g.make(ctx, tenant, object, isControlled)
}

// HoldsData reports whether the object is a ConfigMap or a Secret.
func HoldsData(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && (object.GetKind() == "ConfigMap" || object.GetKind() == "Secret")
}

// clusterWideEffects are the API groups in which a second object would change how the whole cluster behaves.
var clusterWideEffects = []string{"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "coordination.k8s.io"}

func (g *Guard) make(ctx context.Context, tenant string, object *unstructured.Unstructured, isControlled bool) (*Claim, error) {
	if slices.Contains(clusterWideEffects, object.GroupVersionKind().Group) {
		return nil, nil
	}
	if object.SetAnnotations(map[string]string{objects.NoResult: "true"}); isControlled {
		owner, err := g.owner(ctx)
		if err != nil {
			return nil, err
		}
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	}
	placed, err := g.Objects.Place(object.Object, "")
	if err != nil {
		return nil, err
	}
	// The subject may react before the create has returned.
	c := g.Protect(tenant, placed.Ref, object)
	if _, err = g.Objects.Create(ctx, placed); err != nil {
		g.forget(c)
		return nil, unlessRefused(err)
	}
	return c, nil
}

// owner returns a real object, since the garbage collector and the subject may look for it. It is cluster-scoped, so that
// it can own anything, and grants nothing.
func (g *Guard) owner(ctx context.Context) (*unstructured.Unstructured, error) {
	placed, err := g.Objects.Place(map[string]any{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": map[string]any{"name": Name}}, "")
	if err == nil {
		_, err = g.Objects.Apply(ctx, placed)
	}
	if err != nil {
		return nil, err
	}
	return g.Objects.Get(ctx, placed.Ref)
}

// Remove deletes an object that the stranger has made, unless the subject has put another in its place. It waits for
// that long until it has gone.
func (g *Guard) Remove(ctx context.Context, c *Claim, within time.Duration) error {
	g.forget(c)
	var uid types.UID
	_, err := poll.Until(ctx, poll.After(within), func() (bool, error) {
		object, err := g.Objects.Get(ctx, c.Ref)
		if object == nil || g.isReplaced(c) || uid != "" && object.GetUID() != uid {
			return true, err
		}
		if uid = object.GetUID(); object.GetDeletionTimestamp() == nil {
			err = unlessRefused(g.Objects.Delete(ctx, c.Ref))
		}
		return false, err
	})
	return err
}

// idleCopy returns an object like the model that the API server will accept beside it, and that starts no Pods.
func idleCopy(model *unstructured.Unstructured) *unstructured.Unstructured {
	object := model.DeepCopy()
	delete(object.Object, "status")
	delete(object.Object, "metadata")
	object.SetName(model.GetName())
	object.SetNamespace(model.GetNamespace())
	spec, _ := object.Object["spec"].(map[string]any)
	switch object.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps":
		spec["replicas"] = int64(0)
	case "DaemonSet.apps":
		_ = unstructured.SetNestedField(spec, "true", "template", "spec", "nodeSelector", Name) // A stored DaemonSet has that path.
	case "CronJob.batch":
		spec["suspend"] = true
	case "Job.batch":
		labels, _, _ := unstructured.NestedStringMap(spec, "template", "metadata", "labels")
		_ = unstructured.SetNestedStringMap(spec, withoutJobLabels(labels), "template", "metadata", "labels") // A stored Job has that path.
		spec["suspend"], spec["selector"], spec["manualSelector"] = true, nil, nil
	case "PersistentVolumeClaim", "PersistentVolume":
		spec["volumeName"], spec["claimRef"] = nil, nil
	case "Service":
		withoutAllocations(spec)
	}
	maps.DeleteFunc(spec, func(_ string, value any) bool { return value == nil })
	return object
}

// withoutJobLabels leaves out those that the API server gives to each Job.
func withoutJobLabels(labels map[string]string) map[string]string {
	maps.DeleteFunc(labels, func(key, _ string) bool {
		return slices.Contains([]string{"controller-uid", "job-name"}, strings.TrimPrefix(key, "batch.kubernetes.io/"))
	})
	return labels
}

func withoutAllocations(service map[string]any) {
	if service["healthCheckNodePort"] = nil; service["clusterIP"] != "None" {
		service["clusterIP"], service["clusterIPs"] = nil, nil
	}
	ports, _ := service["ports"].([]any)
	for _, port := range ports {
		delete(port.(map[string]any), "nodePort")
	}
}
