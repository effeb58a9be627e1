package harness_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubechurn/kubechurn/harness"
	"github.com/kubechurn/kubechurn/internal/longtest"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// Widget is a type that only the caller's scheme knows.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

func (w *Widget) DeepCopyObject() runtime.Object { return &Widget{w.TypeMeta, *w.DeepCopy()} }

var env *harness.Environment

func TestMain(m *testing.M) {
	scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Widget{})
	metav1.AddToGroupVersion(scheme, version)
	env = must(harness.Start(context.Background(), harness.Options{Scheme: scheme, CRDs: []string{"testdata"}, Progress: os.Stderr}))
	status := m.Run()
	if err := errors.Join(env.Stop(), goleak.Find()); err != nil {
		fmt.Fprintln(os.Stderr, "after Stop:", err)
		status = 1
	}
	os.Exit(status)
}

func specimenFile(t *testing.T) *harness.Subject {
	return must(harness.LoadSubject(must(specimen.WriteSubject(t.TempDir(), specimen.Usual))))
}

func correct(ctx context.Context, config *rest.Config) error {
	return specimen.Run(ctx, config, harness.Args(ctx))
}

func specimenVariant(variant string) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		return specimen.Run(ctx, config, append(harness.Args(ctx), "--variant="+variant))
	}
}

func steps(text string) *harness.Scenario {
	return must(harness.ParseScenario("steps.yaml", "version: 1\nsteps: "+text))
}

func churn() *harness.Scenario {
	// Growth in a repeat step would be confirmed by a run with many more cycles.
	return steps("[" + strings.Repeat("{join: team-a}, {expect: {served: team-a}}, {leave: team-a}, {expect: {released: team-a}}, ", 5) + "]")
}

// untilTheTestEnds returns a function that starts a goroutine which lasts that long.
func untilTheTestEnds(t *testing.T) (spawn func()) {
	var group sync.WaitGroup
	t.Cleanup(group.Wait)
	return func() { group.Go(func() { <-t.Context().Done() }) }
}

func TestACorrectControllerPassesWhileTheTestItselfLeaks(t *testing.T) {
	spawn, done := untilTheTestEnds(t), make(chan struct{})
	go func() {
		for {
			select {
			case <-time.After(50 * time.Millisecond):
				spawn()
			case done <- struct{}{}:
				return
			}
		}
	}()
	defer func() { <-done }()
	NewWithT(t).Expect(env.Run(t.Context(), specimenFile(t).InProcess(correct), churn())).
		To(And(harness.Pass(), Not(harness.Violate("goroutine-leak"))))
}

func TestAGoroutineForEachMembershipIsCaughtWhileTheControllerRuns(t *testing.T) {
	longtest.Mark(t)
	g := NewWithT(t)
	subject := specimenFile(t).InProcess(specimenVariant("goroutine-per-cycle"))
	result := must(env.Run(t.Context(), subject, churn()))
	g.Expect(result).To(harness.Violate("goroutine-leak"))
	g.Expect(result.Violations).To(HaveEach(And(HaveField("Check", "goroutine-leak"), HaveField("Process", "manager"))))
	g.Expect(harness.Pass().FailureMessage(result)).To(And(ContainSubstring("1 per cycle"), ContainSubstring("defect_goroutine_per_cycle.go")))
}

func TestAGoroutineThatOutlivesTheControllerIsCaught(t *testing.T) {
	spawn := untilTheTestEnds(t)
	subject := specimenFile(t).InProcess(func(ctx context.Context, config *rest.Config) error {
		spawn()
		return correct(ctx, config)
	})
	result := must(env.Run(t.Context(), subject, steps(`[{join: team-a}]`)))
	NewWithT(t).Expect(result).To(And(harness.Violate("goroutine-leak"), HaveField("Violations", ConsistOf(HaveField("Message", ContainSubstring("after it stopped"))))))
}

func TestACheckThatWasNotAppliedIsNotSaidToHold(t *testing.T) {
	g := NewWithT(t)
	subject := specimenFile(t).InProcess(func(ctx context.Context, config *rest.Config) error {
		return specimen.Run(ctx, config, []string{fmt.Sprint("--listen=127.0.0.1:", harness.Port(ctx, "HTTP"))})
	})
	result := must(env.Run(t.Context(), subject, steps(`[{join: team-a}]`)))
	g.Expect(result).To(harness.Pass())
	g.Expect(harness.Violate("fd-leak").Match(result)).Error().To(MatchError(ContainSubstring("fd-leak")))
	g.Expect(harness.Violate("hot-loop").Match(result)).Error().To(MatchError(ContainSubstring("hot-loop was not checked")), "there was no fault")
	g.Expect(result).NotTo(harness.Violate("crash"))
}

func TestAScenarioThatWasCutShortShowsNoCheckToHold(t *testing.T) {
	g := NewWithT(t)
	result := must(env.Run(t.Context(), specimenFile(t).InProcess(correct), steps(`[{join: team-a},
  {fault: {name: denied, match: {verbs: [create]}, status: 403}}, {work: team-a}, {expect: {fired: denied, for: 4s}},
  {expect: {served: team-a, within: 10ms}}, {leave: team-a}]`)))
	g.Expect(result).To(harness.Violate("not-served"))
	g.Expect(harness.Violate("hot-loop").Match(result)).Error().To(MatchError(ContainSubstring("cut short")))
}

func TestTheCallersSchemeAndCRDs(t *testing.T) {
	g := NewWithT(t)
	widget := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "w-"}}
	g.Expect(env.Client().Create(t.Context(), widget)).To(Succeed())
	var stored Widget
	g.Expect(env.Client().Get(t.Context(), client.ObjectKeyFromObject(widget), &stored)).To(Succeed())
	g.Expect(stored.UID).NotTo(BeEmpty())
	g.Expect(env.Config().Host).To(HavePrefix("https://127.0.0.1:"))
}

func TestMisuseIsAnError(t *testing.T) {
	g := NewWithT(t)
	g.Expect(harness.Start(t.Context(), harness.Options{CRDs: []string{"missing"}})).Error().To(MatchError(ContainSubstring("missing")))
	g.Expect(harness.LoadScenario("missing.yaml")).Error().To(MatchError(ContainSubstring("missing.yaml")))
	g.Expect(env.Run(t.Context(), must(harness.ParseSubject(echoSubject)), churn())).Error().To(MatchError(ContainSubstring("InProcess")))
	g.Expect(env.Run(t.Context(), specimenFile(t), steps(`[{restart: router}]`))).Error().To(MatchError(MatchRegexp("steps.yaml:2.*router")))
	broken := specimenFile(t).InProcess(func(context.Context, *rest.Config) error { return errors.New("no licence") })
	g.Expect(env.Run(t.Context(), broken, churn())).Error().To(MatchError(ContainSubstring("no licence")))
}

func TestMatchers(t *testing.T) {
	g := NewWithT(t)
	failed := &harness.Result{Verdict: "fail", Violations: []harness.Violation{{Check: "watch-leak"}}}
	g.Expect(failed).To(And(Not(harness.Pass()), harness.Violate("watch-leak"), Not(harness.Violate("crash"))))
	for _, verdict := range []string{"inconclusive", "skipped"} {
		unproven := &harness.Result{Verdict: verdict}
		g.Expect(unproven).NotTo(harness.Pass())
		g.Expect(harness.Violate("crash").Match(unproven)).Error().To(MatchError(ContainSubstring("no evidence")))
	}
	g.Expect(harness.Violate("watch-leek").Match(failed)).Error().To(MatchError(ContainSubstring("watch-leak")))
	g.Expect(harness.Pass().Match((*harness.Result)(nil))).Error().To(HaveOccurred())
	g.Expect(harness.Violate("watch-leak").NegatedFailureMessage(failed)).To(HavePrefix("Expected the scenario not to violate watch-leak"))
}
