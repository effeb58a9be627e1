package objects

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/fake"
)

func TestGarbageHasNoOwnerThatStays(t *testing.T) {
	kind := schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	ref := func(name string) metav1.OwnerReference {
		return metav1.OwnerReference{APIVersion: "v1", Kind: kind.Kind, Name: name, UID: types.UID(name)}
	}
	owned := func(name string, owners ...metav1.OwnerReference) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind)
		object.SetNamespace("team-a")
		object.SetName(name)
		object.SetUID(types.UID(name))
		object.SetOwnerReferences(owners)
		return object
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(kind, meta.RESTScopeNamespace)
	client := NewClient(fake.NewSimpleDynamicClient(runtime.NewScheme(), owned("live"), owned("doomed", ref("gone")), owned("circle", ref("circle"))), mapper)

	predecessor, unknown := ref("live"), ref("gone")
	predecessor.UID, unknown.Kind = "earlier", "Unknown"
	for name, c := range map[string]struct {
		owners []metav1.OwnerReference
		want   bool
	}{
		"none":          {nil, false},
		"live":          {[]metav1.OwnerReference{ref("live")}, false},
		"gone and live": {[]metav1.OwnerReference{ref("gone"), ref("live")}, false},
		"in a circle":   {[]metav1.OwnerReference{ref("circle")}, false},
		"unknown kind":  {[]metav1.OwnerReference{unknown}, false},
		"gone":          {[]metav1.OwnerReference{ref("gone")}, true},
		"replaced":      {[]metav1.OwnerReference{predecessor}, true},
		"itself doomed": {[]metav1.OwnerReference{ref("doomed")}, true},
	} {
		NewWithT(t).Expect(client.IsGarbage(t.Context(), owned("result", c.owners...))).To(Equal(c.want), name)
	}
}
