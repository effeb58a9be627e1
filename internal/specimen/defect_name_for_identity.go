package specimen

import (
	corev1 "k8s.io/api/core/v1"
)

// nameForIdentity takes a namespace that was re-created unseen for the old one, and so never provisions it.
func nameForIdentity(c *controller) {
	c.same = func(t *tenant, ns *corev1.Namespace) bool { return t.name == ns.Name }
}
