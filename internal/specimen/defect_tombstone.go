package specimen

import (
	corev1 "k8s.io/api/core/v1"
)

// tombstoneIgnored drops any deletion that is not a Namespace, as one found by a relist is not.
func tombstoneIgnored(c *controller) {
	forget := c.forget
	c.forget = func(deleted any) {
		if ns, ok := deleted.(*corev1.Namespace); ok {
			forget(ns)
		}
	}
}

// tombstonePanics asserts that every deletion is a Namespace.
func tombstonePanics(c *controller) {
	forget := c.forget
	c.forget = func(deleted any) { forget(deleted.(*corev1.Namespace)) }
}
