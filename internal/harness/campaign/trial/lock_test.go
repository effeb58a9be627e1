package trial

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// lockingSubject takes a ConfigMap for its lock, and waits that long if an earlier life has left one.
func lockingSubject(t *testing.T, term time.Duration) *subject.Subject {
	s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
		lock := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "lock"}}
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(ctx, lock, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) && poll.Sleep(ctx, term) != nil {
			return nil
		}
		return specimen.Run(ctx, config, []string{"--variant=cleaning"})
	})
	s.Tenant, s.Timeouts.Released = specimenSubject(t, "cleaning").Tenant, time.Second
	return s
}

func TestASuccessorMayWaitOutALockThatIsNoLease(t *testing.T) {
	longtest.Mark(t)
	const steps = "[{join: team-a}, {expect: {served: team-a}}, {stop: all}, {leave: team-a}, {start: all}, {expect: {released: team-a}}]"
	g := NewWithT(t)
	g.Expect(play(t, lockingSubject(t, 3*time.Second), Options{}, steps)).To(verdict(result.Pass, ""))

	stuck := lockingSubject(t, time.Hour)
	patience := stuck.Timeouts
	patience.Served = time.Second
	g.Expect(play(t, stuck, Options{Timeouts: patience}, "[{join: team-a}, {restart: all}, {expect: {served: team-a}}]")).To(violates(check.NotServed))
}
