package trial

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// labelsLater serves each ConfigMap with a Secret, and labels that after a delay: afterError if the create failed.
func labelsLater(usually, afterError time.Duration) func(context.Context, *rest.Config) error {
	return onEachJob(func(ctx context.Context, core typedcorev1.CoreV1Interface, input *corev1.ConfigMap) {
		secrets, delay := core.Secrets(input.Namespace), usually
		if _, err := secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: input.Name}}, metav1.CreateOptions{}); err != nil {
			delay = afterError
		}
		go func() {
			_ = poll.Sleep(ctx, delay)
			_, _ = secrets.Patch(ctx, input.Name, types.MergePatchType, []byte(`{"metadata":{"labels":{"done":"yes"}}}`), metav1.PatchOptions{})
		}()
	})
}

func TestAnEndStateThatIsOnlyReachedLaterDoesNotDiverge(t *testing.T) {
	const atTheNextPoll, never = 2 * time.Second, time.Hour
	lose := func(usually, afterError time.Duration) result.Scenario {
		s := servedWithSecrets(t, "{object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}}")
		s.Processes[0].Func, s.Timeouts.Released = labelsLater(usually, afterError), 300*time.Millisecond
		return play(t, s, Options{}, "[{fault: {name: lost, match: {verbs: [create]}, loseResponse: true, times: 1}}, {join: a}, {expect: {served: a}}]")
	}
	g := NewWithT(t)
	for _, res := range []result.Scenario{lose(atTheNextPoll, 0), lose(0, atTheNextPoll)} {
		g.Expect(res.Verdict).To(Equal(result.Pass), report.Describe(res))
	}
	g.Expect(lose(0, never)).To(violates(check.StateDiverged))
}
