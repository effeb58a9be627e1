package specimen

import (
	corev1 "k8s.io/api/core/v1"
)

// finalizerStrandedByLeave minds labelled namespaces only, so that one that leaves keeps its finalizers for ever.
func finalizerStrandedByLeave(c *controller) { c.useFinalizers(labelled) }

// finalizerStrandedByDelete skips Terminating namespaces, on the grounds that all in them is going anyway.
func finalizerStrandedByDelete(c *controller) {
	c.useFinalizers(func(ns *corev1.Namespace) bool { return ns.DeletionTimestamp == nil })
}
