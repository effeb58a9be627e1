package specimen

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
)

// descriptorPerFailedWrite spools each write to a file, and returns early on failure without closing it.
func descriptorPerFailedWrite(c *controller) {
	create := c.create
	c.create = func(ctx context.Context, echo *corev1.Secret) error {
		spool, err := c.scratchFile("spool-")
		if err != nil {
			return err
		}
		if err := json.NewEncoder(spool).Encode(echo.ObjectMeta); err != nil {
			return err
		}
		if err := create(ctx, echo); err != nil {
			return err
		}
		return spool.Close()
	}
}
