package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// oneNameOneEntry keeps its inputs in one table, by name. The first tenant to use a name has it.
func oneNameOneEntry(c *controller) {
	var owners sync.Map
	ensure := c.sync
	c.sync = func(ctx context.Context, t *tenant, input *corev1.ConfigMap) error {
		if owner, _ := owners.LoadOrStore(input.Name, t.name); owner != t.name {
			return nil
		}
		return ensure(ctx, t, input)
	}
}
