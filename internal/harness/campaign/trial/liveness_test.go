package trial

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// withLiveness runs the function in a container whose liveness probe fails while isSick is set.
func withLiveness(t *testing.T, isSick *atomic.Bool, controller func(context.Context, *rest.Config) error) *subject.Subject {
	health := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if isSick.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(health.Close)
	get := &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt(health.Listener.Addr().(*net.TCPAddr).Port)}
	s := specimenSubject(t, "per-namespace")
	p := &s.Processes[0]
	p.Func, p.Command = controller, p.Command[1:]
	p.Workload = &subject.Workload{Container: corev1.Container{
		LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: get}, PeriodSeconds: 1, FailureThreshold: 2},
	}}
	return s
}

func runSpecimen(ctx context.Context, config *rest.Config) error {
	settings, _ := launch.SettingsFrom(ctx)
	return specimen.Run(ctx, config, settings.Args)
}

func TestAPodThatLosesItsLeaseMayFailItsLivenessProbeToBeRestarted(t *testing.T) {
	var isSick atomic.Bool
	s := withLiveness(t, &isSick, func(ctx context.Context, config *rest.Config) error {
		isSick.Store(false)
		worked := make(chan error, 1)
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "sickly"},
				Client:    kubernetes.NewForConfigOrDie(config).CoordinationV1(), LockConfig: resourcelock.ResourceLockConfig{Identity: string(uuid.NewUUID())},
			},
			LeaseDuration: 8 * time.Second, RenewDeadline: 4 * time.Second, RetryPeriod: 500 * time.Millisecond,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(leading context.Context) { worked <- runSpecimen(leading, config) },
				OnStoppedLeading: func() { isSick.Store(true) },
			},
		})
		if err != nil {
			return err
		}
		elector.Run(ctx)
		if <-ctx.Done(); elector.IsLeader() {
			return <-worked
		}
		return nil
	})
	res := playBuiltin(t, s, "lease-to-rival")
	NewWithT(t).Expect(res).To(And(HaveField("Verdict", result.Pass), HaveField("Notes", ContainElement(
		"manager failed its liveness probe and was started again, as a kubelet would start it: it had lost the Lease default/sickly"))))
}

func TestAPodThatFailsItsLivenessProbeForNoReasonHasCrashed(t *testing.T) {
	var isSick atomic.Bool
	s := withLiveness(t, &isSick, runSpecimen)
	NewWithT(t).Expect(shared.Prepare(t.Context(), s)).Error().NotTo(HaveOccurred())
	isSick.Store(true)
	res := play(t, s, Options{}, "[{join: team-a}, {expect: {served: team-a}}, {expect: {kept: team-a, for: 1m}}]")
	NewWithT(t).Expect(res.Violations).To(ConsistOf(And(HaveField("Check", check.Crash), HaveField("Message", ContainSubstring("liveness probe")))))
}
