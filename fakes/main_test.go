package fakes_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

// faked is a control plane with the fakes.
var faked *cluster.Cluster

func TestMain(m *testing.M) {
	var err error
	if faked, err = cluster.Start(context.Background(), cluster.Options{Progress: os.Stderr}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	status := m.Run()
	if err := errors.Join(faked.Stop(), goleak.Find()); err != nil {
		fmt.Fprintln(os.Stderr, "after Stop:", err)
		status = 1
	}
	os.Exit(status)
}

type object = *unstructured.Unstructured

// world is one test's namespace on a control plane.
type world struct {
	*WithT
	ctx       context.Context
	cluster   *cluster.Cluster
	namespace object
}

func newWorld(t *testing.T, c *cluster.Cluster) *world {
	w := &world{WithT: NewWithT(t), ctx: t.Context(), cluster: c}
	w.SetDefaultEventuallyTimeout(2 * time.Minute)
	w.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	w.namespace = w.create(w.parse(`{apiVersion: v1, kind: Namespace, metadata: {name: test-` + rand.String(8) + `}}`))
	return w
}

func (w *world) parse(text string) object {
	o := &unstructured.Unstructured{}
	w.Expect(yaml.Unmarshal([]byte(text), o)).To(Succeed())
	return o
}

// named drafts an object of a kind written as "apiVersion Kind".
func (w *world) named(kind, name string, owners ...object) object {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	o := w.parse(fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}}`, apiVersion, kind, name))
	o.SetOwnerReferences(references(owners...))
	return o
}

func references(owners ...object) []metav1.OwnerReference {
	var refs []metav1.OwnerReference
	for _, owner := range owners {
		refs = append(refs, metav1.OwnerReference{
			APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(), BlockOwnerDeletion: new(true),
		})
	}
	return refs
}

func held(o object, finalizers ...string) object {
	o.SetFinalizers(finalizers)
	return o
}

func (w *world) client(o object) dynamic.ResourceInterface {
	gvk := o.GroupVersionKind()
	mapping, err := w.cluster.Mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	w.Expect(err).NotTo(HaveOccurred())
	if mapping.Scope.Name() == "root" {
		return w.cluster.Dynamic.Resource(mapping.Resource)
	}
	return w.cluster.Dynamic.Resource(mapping.Resource).Namespace(w.namespace.GetName())
}

func (w *world) create(o object) object {
	created, err := w.client(o).Create(w.ctx, o, metav1.CreateOptions{})
	w.Expect(err).NotTo(HaveOccurred())
	return created
}

func (w *world) delete(o object, policy metav1.DeletionPropagation) {
	w.Expect(w.client(o).Delete(w.ctx, o.GetName(), metav1.DeleteOptions{PropagationPolicy: &policy})).To(Succeed())
}

func (w *world) patch(o object, patch string) {
	data, err := yaml.YAMLToJSON([]byte(patch))
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(w.client(o).Patch(w.ctx, o.GetName(), types.MergePatchType, data, metav1.PatchOptions{})).NotTo(BeNil())
}

func (w *world) release(o object) { w.patch(o, `{metadata: {finalizers: null}}`) }

// state is "gone", or "live" or "deleting" followed by the names of the object's owners.
func (w *world) state(o object) string {
	live, err := w.client(o).Get(w.ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "gone"
	}
	w.Expect(err).NotTo(HaveOccurred())
	state := "live"
	if live.GetDeletionTimestamp() != nil {
		state = "deleting"
	}
	for _, owner := range live.GetOwnerReferences() {
		state += " " + owner.Name
	}
	return state
}

func (w *world) await(state string, objects ...object) {
	for _, o := range objects {
		w.EventuallyWithOffset(1, w.state).WithArguments(o).Should(Equal(state), o.GetName())
	}
}

func (w *world) stays(state string, o object) {
	w.ConsistentlyWithOffset(1, w.state, 300*time.Millisecond, 50*time.Millisecond).WithArguments(o).Should(Equal(state), o.GetName())
}

func (w *world) liveNamespace() *corev1.Namespace {
	ns, err := w.cluster.Typed.CoreV1().Namespaces().Get(w.ctx, w.namespace.GetName(), metav1.GetOptions{})
	w.Expect(err).NotTo(HaveOccurred())
	return ns
}

// define installs a CRD, and returns its kind as named takes it.
func (w *world) define(group, kind, scope string) string {
	crd := w.parse(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %ss.%s},
spec: {group: %[2]s, scope: %s, names: {kind: %s, plural: %[1]ss},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`, strings.ToLower(kind), group, scope, kind))
	w.Expect(w.cluster.Install(w.ctx, []map[string]any{crd.Object}, nil)).To(BeZero())
	return group + "/v1 " + kind
}
