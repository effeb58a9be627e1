package trial

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const backlogFile = `version: 1
processes: [{name: manager, command: [unused]}]
tenant:
  join: {}
  probes:
    - name: echo
      apply: [{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}}]
      expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}}
      restoredAfter: [delete]
timeouts: {quiet: 1s}
`

// reconcilesSeveralTimes does not watch its results, but has several reconciles queued for each new input.
func reconcilesSeveralTimes(ctx context.Context, config *rest.Config) error {
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	inputs, err := core.ConfigMaps("").Watch(ctx, metav1.ListOptions{LabelSelector: "echo=input"})
	if err != nil {
		return err
	}
	defer inputs.Stop()
	for event := range inputs.ResultChan() {
		input, isInput := event.Object.(*corev1.ConfigMap)
		for i := 0; isInput && event.Type == watch.Added && i < 8; i++ {
			_, _ = core.Secrets(input.Namespace).Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: input.Name}}, metav1.CreateOptions{})
			time.Sleep(50 * time.Millisecond)
		}
	}
	return nil
}

func TestABacklogOfReconcilesDoesNotPassForARepair(t *testing.T) {
	g := NewWithT(t)
	s, err := subject.Parse("backlog.yaml", t.TempDir(), []byte(backlogFile))
	g.Expect(err).NotTo(HaveOccurred())
	s.Processes[0].Func = reconcilesSeveralTimes
	res := play(t, s, Options{}, "[{join: team-a}, {expect: {served: team-a}}, {damage: team-a}, {expect: {done: team-a, within: 2s}}]")
	g.Expect(res.Violations).To(ConsistOf(And(HaveField("Check", check.NotServed), HaveField("Identity.Trigger", "deleted result"))))
}
