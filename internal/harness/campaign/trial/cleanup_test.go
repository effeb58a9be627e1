package trial

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func TestEveryScenarioFindsTheClusterAsTheFirstDid(t *testing.T) {
	g, core := NewWithT(t), shared.Cluster.Typed.CoreV1()
	stranger := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "stranger", Labels: map[string]string{"sweep": "true"}}, Data: map[string]string{"k": "v"}}
	g.Expect(core.ConfigMaps("default").Create(t.Context(), stranger, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	defer func() {
		g.Expect(core.ConfigMaps("default").Delete(t.Context(), "stranger", metav1.DeleteOptions{})).To(Succeed())
	}()

	var lives atomic.Int32
	s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
		own := kubernetes.NewForConfigOrDie(config).CoreV1()
		lives.Add(1)
		// Each of these fails, and ends the subject, unless what an earlier life did has been undone.
		once := []byte(`[{"op":"test","path":"/data/k","value":"v"},{"op":"add","path":"/data/added","value":"x"},{"op":"replace","path":"/data/k","value":"w"}]`)
		_, edit := own.ConfigMaps("vandal").Patch(ctx, "edited", types.JSONPatchType, once, metav1.PatchOptions{})
		_, freeze := own.ConfigMaps("vandal").Patch(ctx, "edited", types.MergePatchType, []byte(`{"immutable":true}`), metav1.PatchOptions{})
		_, label := own.Namespaces().Patch(ctx, "default", types.MergePatchType, []byte(`{"metadata":{"labels":{"seen":"true"}}}`), metav1.PatchOptions{})
		_, inDoomed := own.ConfigMaps("doomed").Get(ctx, "inside", metav1.GetOptions{})
		if err := errors.Join(edit, freeze, label, inDoomed,
			own.ConfigMaps("vandal").Delete(ctx, "deleted", metav1.DeleteOptions{}),
			own.ConfigMaps("default").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "sweep"}),
			own.Namespaces().Delete(ctx, "doomed", metav1.DeleteOptions{}),
		); err != nil {
			return err
		}
		return reloader{}.run(ctx, config)
	})
	for _, at := range [][2]string{{"vandal", "edited"}, {"vandal", "deleted"}, {"doomed", "inside"}} {
		s.Manifests = append(s.Manifests, scenario.Object{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"namespace": at[0], "name": at[1]}, "data": map[string]any{"k": "v"},
		})
	}
	for range 2 {
		g.Expect(play(t, s, Options{}, `[{join: team-a},
  {apply: {apiVersion: v1, kind: Namespace, metadata: {name: kube-public, labels: {applied: "true"}}}},
  {apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: cluster-admin, labels: {applied: "true"}}}}]`)).
			To(verdict(result.Pass, ""))
	}
	g.Expect(lives.Load()).To(BeEquivalentTo(3))
	g.Expect(core.ConfigMaps("vandal").Get(t.Context(), "edited", metav1.GetOptions{})).To(HaveField("Data", Equal(map[string]string{"k": "v"})))
	g.Expect(core.ConfigMaps("default").Get(t.Context(), "stranger", metav1.GetOptions{})).To(HaveField("Data", stranger.Data))
	g.Expect(core.Namespaces().Get(t.Context(), "default", metav1.GetOptions{})).To(HaveField("Labels", Not(HaveKey("seen"))))
	g.Expect(core.Namespaces().Get(t.Context(), "kube-public", metav1.GetOptions{})).To(HaveField("Labels", Not(HaveKey("applied"))))
	g.Expect(shared.Cluster.Typed.RbacV1().ClusterRoles().Get(t.Context(), "cluster-admin", metav1.GetOptions{})).
		To(And(HaveField("Labels", Not(HaveKey("applied"))), HaveField("Rules", Not(BeEmpty()))))
}

func TestACRDThatTheSubjectEditsOrDeletesIsPutBack(t *testing.T) {
	const name = "gadgets.example.com"
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	gadgets := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "gadgets"}
	for _, deletes := range []bool{false, true} {
		s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
			own := dynamic.NewForConfigOrDie(config)
			// Each of these fails, and ends the subject, unless what an earlier life did has been undone.
			_, use := own.Resource(gadgets).Get(ctx, "standing", metav1.GetOptions{})
			once := []byte(`[{"op":"test","path":"/metadata/labels/k","value":"v"},{"op":"replace","path":"/metadata/labels/k","value":"w"}]`)
			_, change := own.Resource(crds).Patch(ctx, name, types.JSONPatchType, once, metav1.PatchOptions{})
			if change == nil && deletes {
				change = own.Resource(crds).Delete(ctx, name, metav1.DeleteOptions{})
			}
			if err := errors.Join(use, change); err != nil {
				return err
			}
			return reloader{}.run(ctx, config)
		})
		s.CRDs = []scenario.Object{{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
			"metadata": map[string]any{"name": name, "labels": map[string]any{"k": "v"}},
			"spec": map[string]any{
				"group": "example.com", "scope": "Cluster", "names": map[string]any{"kind": "Gadget", "plural": "gadgets"},
				"versions": []any{map[string]any{
					"name": "v1", "served": true, "storage": true, "schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object"}},
				}},
			},
		}}
		s.Manifests = []scenario.Object{{"apiVersion": "example.com/v1", "kind": "Gadget", "metadata": map[string]any{"name": "standing"}}}
		NewWithT(t).Expect(play(t, s, Options{}, `[{join: team-a}]`)).To(verdict(result.Pass, ""), "the preflight was the earlier life")
	}
}
