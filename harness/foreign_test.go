package harness_test

import (
	"context"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/harness"
)

func TestPruningByLabelHarmsOnlyTheAppliedObjectThatAnotherControls(t *testing.T) {
	// A step prunes with the subject's own config, so the harness sees the subject do it, and at a known moment.
	var subjectsConfig atomic.Pointer[rest.Config]
	subject := specimenFile(t).InProcess(func(ctx context.Context, config *rest.Config) error {
		subjectsConfig.Store(rest.CopyConfig(config))
		return correct(ctx, config)
	})
	prune := harness.Do("prune", func(ctx context.Context) error {
		configMaps := kubernetes.NewForConfigOrDie(subjectsConfig.Load()).CoreV1().ConfigMaps("team-a")
		return configMaps.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "managed-by=subject"})
	})
	type fields = map[string]any
	configMap := func(name, manager string, isControlled bool) fields {
		owner := fields{"apiVersion": "other.example.com/v1", "kind": "Listener", "name": name, "uid": "11111111-1111-1111-1111-111111111111", "controller": isControlled}
		return fields{"apiVersion": "v1", "kind": "ConfigMap", "metadata": fields{
			"name": name, "namespace": "team-a", "labels": fields{"managed-by": manager}, "ownerReferences": []fields{owner},
		}}
	}
	apply := harness.Step{"apply": []fields{configMap("uncontrolled", "subject", false), configMap("spared", "other", true), configMap("taken", "subject", true)}}

	result := must(env.Run(t.Context(), subject, must(harness.NewScenario("prune", join, isServed, apply, prune))))
	NewWithT(t).Expect(result).To(And(
		HaveField("Verdict", harness.Failed), HaveField("Findings", ConsistOf(HaveField("Check", harness.ForeignHarmed))),
		HaveField("String()", And(
			ContainSubstring("deleted configmaps taken, which Listener taken controls"), Not(ContainSubstring("spared")), Not(ContainSubstring("uncontrolled"))))))
}
