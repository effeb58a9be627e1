package harness_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubechurn/kubechurn/harness"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

var join, isServed = harness.Step{"join": "team-a"}, harness.Step{"expect": harness.Step{"served": "team-a"}}

func TestAFunctionRunsAsAStepInEveryCycle(t *testing.T) {
	g, core := NewWithT(t), kubernetes.NewForConfigOrDie(env.Config()).CoreV1()
	var seen []*corev1.Namespace
	look := harness.Do("look", func(ctx context.Context) error {
		namespace, err := core.Namespaces().Get(ctx, "team-a", metav1.GetOptions{})
		seen = append(seen, namespace)
		return err
	})
	sc := must(harness.NewScenario("built", harness.Step{"repeat": harness.Step{"times": 2, "steps": []harness.Step{join, look}}}, isServed))
	g.Expect(env.Run(t.Context(), specimenFile(t).InProcess(correct), sc)).To(And(harness.Pass(), Not(harness.Violate(harness.Expectation))))
	g.Expect(seen).To(And(HaveLen(2), HaveEach(HaveField("Labels", HaveKey("example.com/tenant")))))
	g.Expect(harness.NewScenario("bad", harness.Step{"jion": "team-a"})).Error().To(MatchError(ContainSubstring(`did you mean "join"`)))
}

func TestAFunctionThatFailsInAnyWayIsAViolation(t *testing.T) {
	subject := specimenFile(t).InProcess(correct)
	for saw, fail := range map[string]func(context.Context) error{
		"no quota":            func(context.Context) error { return errors.New("no quota") },
		"a panic: asserted":   func(context.Context) error { panic("asserted") },
		"ended its goroutine": func(context.Context) error { runtime.Goexit(); return nil },
	} {
		result := must(env.Run(t.Context(), subject, must(harness.NewScenario("fails", join, harness.Do("count", fail)))))
		NewWithT(t).Expect(result).To(And(
			HaveField("Verdict", harness.Failed), HaveField("Findings", ConsistOf(HaveField("Check", harness.Expectation))),
			HaveField("NotChecked", HaveKey(harness.WatchLeak)), HaveField("String()", ContainSubstring(saw))))
	}
}

func TestAFunctionAsAProbeCatchesADefectAndItsFolderIsSaved(t *testing.T) {
	longtest.Mark(t)
	g, out := NewWithT(t), t.TempDir()
	own := must(harness.Start(t.Context(), harness.Options{Out: out}))
	defer func() { g.Expect(own.Stop()).To(Succeed()) }()
	const input = "{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}}"
	probed := func(variant string, isDone func(context.Context, string, string) (bool, error)) *harness.Subject {
		return must(specimenFile(t).InProcess(specimenVariant(variant)).WithProbe("own", input, isDone))
	}
	hasEcho := func(ctx context.Context, namespace, name string) (bool, error) {
		err := own.Client().Get(ctx, client.ObjectKey{Namespace: namespace, Name: name + "-echo"}, &corev1.Secret{})
		return err == nil, client.IgnoreNotFound(err)
	}
	readd := must(harness.NewScenario("readd", join, isServed, harness.Step{"leave": "team-a"}, harness.Step{"expect": harness.Step{"released": "team-a"}},
		join, harness.Step{"expect": harness.Step{"served": "team-a", "probes": []string{"own"}, "within": "5s"}}))

	g.Expect(own.Run(t.Context(), probed("per-namespace", hasEcho), readd)).To(harness.Pass())
	failed := must(own.Run(t.Context(), probed("stopped-informer-reused", hasEcho), readd))
	g.Expect(failed).To(And(harness.Violate(harness.NotServed), HaveField("String()", ContainSubstring("probe own"))))
	always := func(context.Context, string, string) (bool, error) { return true, nil }
	g.Expect(own.Run(t.Context(), probed("per-namespace", always), readd)).Error().To(MatchError(ContainSubstring("cannot fail")))

	g.Expect(own.Stop()).To(Succeed())
	g.Expect(os.ReadFile(filepath.Join(out, "report.json"))).To(And(ContainSubstring(failed.Findings[0].Finding), ContainSubstring(harness.Inconclusive)))
	g.Expect(harness.LoadScenario(filepath.Join(out, "failures", "readd.yaml"))).To(HaveField("Name()", "readd"))
	g.Expect(filepath.Join(out, "logs", "readd.manager.log")).To(BeARegularFile())
}

func TestEveryCheckHasItsConstant(t *testing.T) {
	for _, id := range check.IDs() {
		NewWithT(t).Expect(os.ReadFile("names.go")).To(ContainSubstring(`"` + id + `"`))
	}
}
