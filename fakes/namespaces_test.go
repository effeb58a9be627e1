package fakes_test

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podText is never scheduled, as no Pod is beside the real controllers that the fakes are compared with.
const podText = `{apiVersion: v1, kind: Pod, metadata: {name: pod}, spec: {schedulingGates: [{name: example.com/never}], containers: [{name: main, image: image}]}}`

func (w *world) conditions() []string {
	var lines []string
	for _, c := range w.liveNamespace().Status.Conditions {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", c.Type, c.Status, c.Reason, c.Message))
	}
	return lines
}

func conditionsWith(content, finalizers string) []string {
	return []string{
		"NamespaceDeletionDiscoveryFailure False ResourcesDiscovered: All resources successfully discovered",
		"NamespaceDeletionGroupVersionParsingFailure False ParsedGroupVersions: All legacy kube types successfully parsed",
		"NamespaceDeletionContentFailure False ContentDeleted: All content successfully deleted, may be waiting on finalization",
		"NamespaceContentRemaining " + content,
		"NamespaceFinalizersRemaining " + finalizers,
	}
}

func conditionsWhileHeld(resources, finalizers string) []string {
	return conditionsWith("True SomeResourcesRemain: Some resources are remaining: "+resources,
		"True SomeFinalizersRemain: Some content in the namespace has finalizers remaining: "+finalizers)
}

func namespaceIsEmptied(w *world) {
	contents := []object{
		w.create(w.named(configMap, "plain")),
		w.create(w.named(widget, "custom")),
		w.create(w.named("coordination.k8s.io/v1 Lease", "lease")),
		w.create(w.parse(podText)),
		w.create(w.parse(`{apiVersion: v1, kind: Service, metadata: {name: service}, spec: {ports: [{port: 80}]}}`)),
		w.create(w.parse(`{apiVersion: v1, kind: Event, metadata: {name: event}, involvedObject: {namespace: ` + w.namespace.GetName() + `}}`)),
		w.create(w.parse(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: claim},
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)),
	}
	w.delete(w.namespace, background)
	w.await("gone", w.namespace)
	w.create(w.named("v1 Namespace", w.namespace.GetName()))
	for _, o := range contents {
		w.Expect(w.state(o)).To(Equal("gone"), o.GetName())
	}
}

func finalizersHoldANamespace(w *world) {
	first := w.create(held(w.named(configMap, "first"), "example.com/a", "example.com/b"))
	second := w.create(held(w.named(widget, "second"), "example.com/a"))
	free := w.create(w.named(configMap, "free"))
	w.delete(w.namespace, background)
	w.Eventually(w.conditions).Should(Equal(conditionsWhileHeld(
		"configmaps. has 1 resource instances, widgets.example.com has 1 resource instances",
		"example.com/a in 2 resource instances, example.com/b in 1 resource instances")))
	w.await("gone", free)
	w.await("deleting", first, second)
	w.release(first)
	w.Eventually(w.conditions).Should(Equal(conditionsWhileHeld("widgets.example.com has 1 resource instances", "example.com/a in 1 resource instances")))
	w.release(second)
	w.await("gone", w.namespace)
}

func podsGoFirst(w *world) {
	pod, other := w.create(held(w.parse(podText), hold)), w.create(w.named(configMap, "other"))
	w.delete(w.namespace, background)
	w.await("deleting", pod)
	w.stays("live", other)
	w.release(pod)
	w.await("gone", other, w.namespace)
}

func ownFinalizersHoldANamespace(w *world) {
	namespaces := w.cluster.Typed.CoreV1().Namespaces()
	finalize := func(finalizers ...corev1.FinalizerName) {
		ns := w.liveNamespace()
		ns.Spec.Finalizers = finalizers
		w.Expect(namespaces.Finalize(w.ctx, ns, metav1.UpdateOptions{})).NotTo(BeNil())
	}
	w.patch(w.namespace, `{metadata: {finalizers: [`+hold+`]}}`)
	finalize(corev1.FinalizerKubernetes, hold)
	w.delete(w.namespace, background)
	w.Eventually(w.liveNamespace).Should(HaveField("Spec.Finalizers", ConsistOf(corev1.FinalizerName(hold))))
	w.Expect(w.conditions()).To(Equal(conditionsWith(
		"False ContentRemoved: All content successfully removed", "False ContentHasNoFinalizers: All content-preserving finalizers finished")))
	finalize()
	w.stays("deleting", w.namespace)
	w.release(w.namespace)
	w.await("gone", w.namespace)
}

// A deliberate difference: while only Pods remain, the real controller of 1.34 reports that nothing does.
func TestConditionsNameAPodsFinalizer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	w.create(held(w.parse(podText), hold))
	w.delete(w.namespace, background)
	w.Eventually(w.conditions).Should(Equal(conditionsWhileHeld("pods. has 1 resource instances", hold+" in 1 resource instances")))
}

func TestAPodOnANodeDoesNotHoldItsNamespace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	w.create(w.parse(`{apiVersion: v1, kind: Pod, metadata: {name: pod}, spec: {nodeName: node, containers: [{name: main, image: image}]}}`))
	w.delete(w.namespace, background)
	w.await("gone", w.namespace)
}

func TestNamespaceIsEmptiedOfAKindDefinedJustBefore(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	fresh := w.create(w.named(w.define(w.namespace.GetName()+".example.com", "Gizmo", "Namespaced"), "fresh"))
	w.delete(w.namespace, background)
	w.await("gone", w.namespace)
	w.Expect(w.state(fresh)).To(Equal("gone"))
}

func TestWritesThatRaceTheDeletionDoNotSurvive(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	secrets := faked.Typed.CoreV1().Secrets(w.namespace.GetName())
	write := func() error {
		_, err := secrets.Create(w.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{GenerateName: "racing-"}}, metav1.CreateOptions{})
		return err
	}
	for range 5 {
		w.Eventually(write).Should(Succeed()) // admission may still remember the last namespace
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				for write() == nil {
				}
			})
		}
		w.delete(w.namespace, background)
		writers.Wait()
		w.await("gone", w.namespace)
		w.Eventually(secrets.List).WithArguments(w.ctx, metav1.ListOptions{}).Should(HaveField("Items", BeEmpty()))
		w.create(w.named("v1 Namespace", w.namespace.GetName()))
	}
}

// KUBECHURN_TEST_NAMESPACES raises the number, for a test of scale.
func TestManyNamespacesAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	count, err := strconv.Atoi(os.Getenv("KUBECHURN_TEST_NAMESPACES"))
	if err != nil {
		count = 20
	}
	label := w.namespace.GetName()
	names := make([]string, count)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range names {
		names[i] = fmt.Sprint(label, "-", i)
		group.Go(func() error {
			_, err := faked.Typed.CoreV1().Namespaces().Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: names[i]}}, metav1.CreateOptions{})
			if err == nil {
				_, err = faked.Typed.AppsV1().Deployments(names[i]).Create(w.ctx, deployment(label, 1), metav1.CreateOptions{})
			}
			return err
		})
	}
	w.Expect(group.Wait()).To(Succeed())
	pods := func() (int, error) {
		list, err := faked.Typed.CoreV1().Pods("").List(w.ctx, metav1.ListOptions{LabelSelector: "app=" + label})
		return len(list.Items), err
	}
	w.Eventually(pods).Should(Equal(count))
	w.Expect(faked.ForceDelete(w.ctx, names...)).To(Succeed())
	w.Eventually(pods).Should(BeZero())
}

func TestADiscardedNamespaceComesBackEmptyAndFreesItsPorts(t *testing.T) {
	w := newWorld(t, faked)
	service := `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, clusterIP: 10.0.200.7, ports: [{port: 80, nodePort: 30007}]}}`
	w.create(held(w.parse(service), "example.com/hold"))
	contents := []object{w.create(held(w.named("v1 ConfigMap", "a"), "example.com/hold")), w.create(w.named("v1 ConfigMap", "b"))}
	// Its key ends as the namespace's own does.
	namesake := w.create(w.named("rbac.authorization.k8s.io/v1 ClusterRole", w.namespace.GetName()))

	w.Expect(faked.Discard(w.ctx, w.namespace.GetName(), "never-made")).To(Succeed())
	w.Expect(w.state(w.namespace)).To(Equal("gone"))
	w.create(w.named("v1 Namespace", w.namespace.GetName()))
	for _, o := range contents {
		w.Expect(w.state(o)).To(Equal("gone"))
	}
	w.Expect(w.state(namesake)).To(Equal("live"))
	w.create(w.parse(service))
}
