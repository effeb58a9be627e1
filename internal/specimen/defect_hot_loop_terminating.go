package specimen

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// hotLoopInTerminating repeats its farewell without a pause, for as long as the namespace refuses new content.
func hotLoopInTerminating(c *controller) {
	c.onTerminating(func(namespace string) {
		for apierrors.HasStatusCause(c.writeFarewell(namespace), corev1.NamespaceTerminatingCause) {
			c.log.Debug("farewell refused", "namespace", namespace)
		}
	})
}
