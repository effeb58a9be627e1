package tenancy

import (
	"context"
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// SetUp takes the actions that come before the first tenant. It tries each for that long, since the subject may still
// be installing a CRD, or its webhook may still be filling its cache.
func (n *Namespaces) SetUp(ctx context.Context, within time.Duration) error {
	for i, action := range n.Tenant.Setup {
		var failure error
		hasWritten := false
		if _, err := poll.Until(ctx, poll.After(within), func() (bool, error) {
			if !hasWritten {
				failure = n.write(ctx, "", action.Writes)
			}
			if hasWritten = hasWritten || failure == nil; hasWritten && action.Expect != nil {
				failure = n.look(ctx, action.Expect)
			}
			return failure == nil, nil
		}); err != nil {
			return err
		}
		if failure != nil {
			return fmt.Errorf("action %d of setup still failed after %s: %w", i+1, within, failure)
		}
	}
	return nil
}

func (n *Namespaces) look(ctx context.Context, c *subject.Condition) error {
	target, err := n.Prober.Target(subject.Expectation{Object: c.Object, That: c.That}, "", n.Prober.Lookup)
	if err != nil {
		return err
	}
	sight, err := target.Look(ctx)
	if err == nil && !sight.Done {
		return fmt.Errorf("wanted %s, and saw %s", target.Want(), sight.Saw)
	}
	return err
}
