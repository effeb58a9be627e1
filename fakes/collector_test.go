package fakes_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

const (
	background = metav1.DeletePropagationBackground
	foreground = metav1.DeletePropagationForeground
	hold       = "example.com/hold"
)

// awaitCollector returns when the collector has seen all earlier ConfigMaps. The real one acts on its cache alone.
func awaitCollector(w *world) {
	missing := w.named(configMap, "missing")
	missing.SetUID(uuid.NewUUID())
	w.await("gone", w.create(w.named(configMap, "canary", missing)))
}

func backgroundChain(w *world) {
	root := w.create(w.named(widget, "root"))
	middle := w.create(w.named(configMap, "middle", root))
	leaf := w.create(w.named(widget, "leaf", middle))
	bystander := w.create(w.named(configMap, "bystander"))
	w.stays("live middle", leaf)
	w.delete(root, background)
	w.await("gone", middle, leaf)
	w.stays("live", bystander)
}

func foregroundChain(w *world) {
	root := w.create(w.named(widget, "root"))
	middle := w.create(w.named(configMap, "middle", root))
	leaf := w.create(held(w.named(configMap, "leaf", middle), hold))
	awaitCollector(w)
	w.delete(root, foreground)
	w.await("deleting middle", leaf)
	w.stays("deleting root", middle)
	w.stays("deleting", root)
	w.release(leaf)
	w.await("gone", middle, root)
}

func foregroundWithoutBlocking(w *world) {
	root := w.create(w.named(configMap, "root"))
	leaf, refs := held(w.named(configMap, "leaf"), hold), references(root)
	refs[0].BlockOwnerDeletion = nil
	leaf.SetOwnerReferences(refs)
	w.create(leaf)
	w.delete(root, foreground)
	w.await("gone", root)
	w.await("deleting root", leaf)
}

func foregroundCycle(w *world) {
	first := w.create(w.named(configMap, "first"))
	second := w.create(w.named(configMap, "second", first))
	refs, err := json.Marshal(references(second))
	w.Expect(err).NotTo(HaveOccurred())
	w.patch(first, `{metadata: {ownerReferences: `+string(refs)+`}}`)
	w.delete(first, foreground)
	w.await("gone", first, second)
}

func orphan(w *world) {
	root := w.create(w.named(widget, "root"))
	leaf := w.create(w.named(configMap, "leaf", root))
	awaitCollector(w)
	w.delete(root, metav1.DeletePropagationOrphan)
	w.await("gone", root)
	w.stays("live", leaf)
}

func severalOwners(w *world) {
	first, second, third := w.create(w.named(configMap, "first")), w.create(w.named(widget, "second")), w.create(w.named(secret, "third"))
	leaf := w.create(w.named(configMap, "leaf", first, second, third))
	w.delete(first, foreground)
	w.await("gone", first)
	w.await("live second third", leaf)
	w.delete(second, background)
	w.await("live third", leaf)
	w.delete(third, background)
	w.await("gone", leaf)
}

func clusterScopedOwner(w *world) {
	root := w.create(w.named(realm, w.namespace.GetName()))
	role := w.create(w.named("rbac.authorization.k8s.io/v1 ClusterRole", w.namespace.GetName(), root))
	leaf := w.create(held(w.named(configMap, "leaf", root), hold))
	awaitCollector(w)
	w.delete(root, foreground)
	w.await("gone", role)
	w.await("deleting "+root.GetName(), leaf)
	w.stays("deleting", root)
	w.release(leaf)
	w.await("gone", root)
}

func ownerIsItsUID(w *world) {
	earlier := w.create(w.named(configMap, "owner"))
	w.delete(earlier, background)
	successor := w.create(w.named(configMap, "owner"))
	w.await("gone", w.create(w.named(secret, "stale", earlier)))
	w.stays("live owner", w.create(w.named(secret, "fresh", successor)))
}

func heldOwner(w *world) {
	root := w.create(held(w.named(configMap, "root"), hold))
	leaf := w.create(w.named(configMap, "leaf", root))
	w.delete(root, background)
	awaitCollector(w)
	w.stays("live root", leaf)
	w.release(root)
	w.await("gone", leaf)
}

func unresolvableOwners(w *world) {
	unknown := w.named("nowhere.example.com/v1 Ghost", "ghost")
	unknown.SetUID(uuid.NewUUID())
	haunted := w.create(w.named(configMap, "haunted", unknown))
	namespaced := w.create(w.named(configMap, "namespaced"))
	w.delete(namespaced, background)
	global := w.create(w.named(realm, w.namespace.GetName(), namespaced))
	awaitCollector(w)
	w.stays("live ghost", haunted)
	w.stays("live namespaced", global)
}

func unservedVersion(w *world) {
	root := w.create(w.named(widget, "root"))
	outdated := root.DeepCopy()
	outdated.SetAPIVersion("example.com/v1alpha1")
	stranded, leaf := w.create(w.named(configMap, "stranded", outdated)), w.create(w.named(configMap, "leaf", root))
	w.delete(root, background)
	w.await("gone", leaf)
	awaitCollector(w)
	w.stays("live root", stranded)
}

func TestCollectorFollowsKindsAsTheyComeAndGo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	group := w.namespace.GetName() + ".example.com"
	for range 2 {
		kind := w.define(group, "Gadget", "Namespaced")
		root := w.create(w.named(configMap, "root"))
		leaf := w.create(w.named(kind, "leaf", root))
		w.delete(root, background)
		w.await("gone", leaf)

		crd := w.named("apiextensions.k8s.io/v1 CustomResourceDefinition", "gadgets."+group)
		w.delete(crd, background)
		w.await("gone", crd)
	}
	w.delete(w.namespace, background)
	w.await("gone", w.namespace)
}
