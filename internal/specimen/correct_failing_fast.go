package specimen

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// failingFast leaves it to its supervisor to try again if the API server is not well at start.
func failingFast(c *controller) {
	c.mayStart = func() bool {
		_, err := c.client.CoreV1().Namespaces().List(c.ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			c.stop(err)
		}
		return err == nil
	}
}
