package trial

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

// leaseKeeper works whoever holds its Lease. It writes itself into that whenever mayWrite allows.
func leaseKeeper(mayWrite func(*coordinationv1.Lease) bool) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		leases := kubernetes.NewForConfigOrDie(config).CoordinationV1().Leases(metav1.NamespaceDefault)
		renew := func() {
			spec := coordinationv1.LeaseSpec{HolderIdentity: new("me"), LeaseDurationSeconds: new(int32(2)), RenewTime: new(metav1.NowMicro())}
			lease, err := leases.Get(ctx, "lock", metav1.GetOptions{})
			if apierrors.IsNotFound(err) {
				_, _ = leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "lock"}, Spec: spec}, metav1.CreateOptions{})
			} else if err == nil && mayWrite(lease) {
				lease.Spec = spec
				_, _ = leases.Update(ctx, lease, metav1.UpdateOptions{})
			}
		}
		renew()
		worked := make(chan error, 1)
		go func() { worked <- reloader{}.run(ctx, config) }()
		for poll.Sleep(ctx, 200*time.Millisecond) == nil {
			renew()
		}
		return <-worked
	}
}

func TestTheRivalRenewsItsLease(t *testing.T) {
	longtest.Mark(t)
	const steps = `[{join: team-a}, {expect: {served: team-a}}, {depose: {process: all, steps: [{expect: {served: team-a}}]}}]`
	g := NewWithT(t)

	candidate := leaseKeeper(func(lease *coordinationv1.Lease) bool {
		return *lease.Spec.HolderIdentity == "me" || time.Since(lease.Spec.RenewTime.Time) > 2*time.Second
	})
	g.Expect(play(t, reloaderSubject(t, candidate), Options{}, steps)).To(violates(check.TwoLeaders))

	heartbeat := leaseKeeper(func(*coordinationv1.Lease) bool { return true })
	g.Expect(play(t, reloaderSubject(t, heartbeat), Options{}, steps)).To(passesWithNote("taken for a heartbeat"))
}
