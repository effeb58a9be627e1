package specimen

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// electing has controller-runtime's defaults: it never gives its Lease up, and exits when it cannot renew it.
func electing(c *controller) { c.elect(func() { c.stop(errors.New("leader election lost")) }) }

func (c *controller) elect(onLoss func()) {
	c.mayStart = func() bool {
		leading := make(chan struct{})
		c.group.Go(func() {
			leaderelection.RunOrDie(c.ctx, leaderelection.LeaderElectionConfig{
				Lock: &resourcelock.LeaseLock{
					LeaseMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "echo"},
					Client:    c.client.CoordinationV1(), LockConfig: resourcelock.ResourceLockConfig{Identity: string(uuid.NewUUID())},
				},
				LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
				Callbacks: leaderelection.LeaderCallbacks{
					OnStartedLeading: func(context.Context) { close(leading) },
					OnStoppedLeading: onLoss,
				},
			})
		})
		return await(c.ctx, leading)
	}
}
