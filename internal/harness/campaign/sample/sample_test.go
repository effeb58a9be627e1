package sample

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "specimen" {
		os.Exit(specimen.Main(os.Args[2:]))
	}
	os.Exit(m.Run())
}

func specimenSubject(t *testing.T, variant string) *subject.Subject {
	g := NewWithT(t)
	path, err := specimen.WriteSubject(t.TempDir(), specimen.Usual)
	g.Expect(err).NotTo(HaveOccurred())
	s, err := subject.Load(path)
	g.Expect(err).NotTo(HaveOccurred())
	s.Processes[0].Command = append([]string{os.Args[0], "specimen", "--variant=" + variant}, s.Processes[0].Command[1:]...)
	return s
}

func startEnvironment(t *testing.T) *trial.Environment {
	g := NewWithT(t)
	env, err := trial.Start(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(env.Stop()).To(Succeed()) })
	return env
}

func TestWhatWasShownBeforeACrashProvesNoPromise(t *testing.T) {
	longtest.Mark(t)
	g, env := NewWithT(t), startEnvironment(t)
	const steps = "{gap: {match: {resource: namespaces}, steps: [{delete: team-a}]}}, {expect: {released: team-a}}"
	for variant, holds := range map[string]bool{"per-namespace": true, "tombstone-panics": false} {
		s := specimenSubject(t, variant)
		g.Expect(learner{env, s, t.Output()}.try(t.Context(), variant, s.Tenant.Probes[0], steps, appears)).To(Equal(holds), variant)
	}
}

func TestOnlyThePromisesThatHoldAreKept(t *testing.T) {
	longtest.Mark(t)
	g, env, s := NewWithT(t), startEnvironment(t), specimenSubject(t, "edit-not-restored")
	configMap := func(labels scenario.Object, text string) []scenario.Object {
		return []scenario.Object{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": scenario.Object{"name": "$(NAME)", "labels": labels}, "data": scenario.Object{"text": text}}}
	}

	probe, err := Learn(t.Context(), env, s, configMap(scenario.Object{"echo": "input"}, "hello"), t.Output())
	g.Expect(probe, err).To(Equal(subject.Probe{
		Name: "configmap", Apply: configMap(scenario.Object{"echo": "input"}, "$(VALUE)"),
		Expect: subject.Expectation{Object: scenario.Object{
			"apiVersion": "v1", "kind": "Secret", "metadata": scenario.Object{"name": "$(NAME)-echo", "labels": scenario.Object{"text": "$(VALUE)"}},
		}},
		GoneAfterDelete: true, RestoredAfter: []scenario.Harm{scenario.Deletion},
	}))

	s.Timeouts.Ready = 10 * time.Second
	_, err = Learn(t.Context(), env, s, configMap(scenario.Object{}, "ignored"), t.Output())
	g.Expect(err).To(MatchError(ContainSubstring("it wrote nothing")))
}

func TestAnOperatorsProbeExpectsReadyTogetherWithTheChildren(t *testing.T) {
	longtest.Mark(t)
	g, env := NewWithT(t), startEnvironment(t)
	path, err := specimen.WriteSubject(t.TempDir(), specimen.Operator)
	g.Expect(err).NotTo(HaveOccurred())
	s, err := subject.Load(path)
	g.Expect(err).NotTo(HaveOccurred())
	s.Processes[0].Command = []string{os.Args[0], "specimen", "--variant=operator"}
	probe, err := Learn(t.Context(), env, s, objects("{apiVersion: specimen.example.com/v1, kind: Database, metadata: {name: $(NAME)}, spec: {text: hello}}"), t.Output())
	g.Expect(probe.GoneAfterDelete, err).To(BeTrue())
	kind := func(name string) OmegaMatcher { return HaveField("Object", HaveKeyWithValue("kind", name)) }
	g.Expect(probe.Expectations()).To(ConsistOf(kind("Service"), kind("StatefulSet"), And(kind("Database"), HaveField("Object", HaveKey("status")))))
}

func TestLabelsThatMakeNoTenantAreRefused(t *testing.T) {
	longtest.Mark(t)
	_, err := Learn(t.Context(), startEnvironment(t), specimenSubject(t, "outsider-served"),
		objects("{apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {echo: input}}}"), t.Output())
	NewWithT(t).Expect(err).To(MatchError(errServesOutsider))
}

// restartsOnChange annotates the account of a ConfigMap's name whenever that ConfigMap changes.
func restartsOnChange(ctx context.Context, config *rest.Config) error {
	core := kubernetes.NewForConfigOrDie(config).CoreV1()
	changes, err := core.ConfigMaps("").Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for event := range changes.ResultChan() {
		if changed, isOne := event.Object.(*corev1.ConfigMap); isOne && event.Type == watch.Modified {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/seen":%q}}}`, changed.ResourceVersion)
			_, _ = core.ServiceAccounts(changed.Namespace).Patch(ctx, changed.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}
	<-ctx.Done()
	return nil
}

func TestAProbeIsLearnedFromAControllerThatReactsOnlyToChanges(t *testing.T) {
	longtest.Mark(t)
	s := &subject.Subject{Name: "reloader", Timeouts: subject.DefaultTimeouts(), Processes: []subject.Process{{Name: "main", Func: restartsOnChange}}}
	s.Timeouts.Ready = 3 * time.Second
	NewWithT(t).Expect(Learn(t.Context(), startEnvironment(t), s,
		objects("{apiVersion: v1, kind: ServiceAccount, metadata: {name: $(NAME)}}, {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME)}, data: {a: b}}"), t.Output(),
	)).To(And(HaveField("Poke", HaveLen(1)), HaveField("Expect.Changed", "metadata.annotations.example.com/seen")))
}

func TestChangesComeFromFurtherSamplesAndTheSchemaAndAreKeptIfCarriedOut(t *testing.T) {
	longtest.Mark(t)
	g, env := NewWithT(t), startEnvironment(t)
	path, err := specimen.WriteSubject(t.TempDir(), specimen.App)
	g.Expect(err).NotTo(HaveOccurred())
	s, err := subject.Load(path)
	g.Expect(err).NotTo(HaveOccurred())
	s.Processes[0].Command = append([]string{os.Args[0], "specimen", "--variant=app-refusing"}, s.Processes[0].Command[1:]...)
	app := func(spec scenario.Object) []scenario.Object {
		return []scenario.Object{{"apiVersion": "specimen.example.com/v1", "kind": "App", "metadata": scenario.Object{"name": "$(NAME)"}, "spec": spec}}
	}
	probe, err := Learn(t.Context(), env, s, app(scenario.Object{"text": "hello", "size": int64(2)}), t.Output(),
		app(scenario.Object{"text": "other", "size": int64(3)}), app(scenario.Object{"text": "other", "size": int64(1)}))
	g.Expect(probe.Changes, err).To(HaveExactElements(
		And(HaveField("Patch", scenario.Object{"spec": scenario.Object{"size": int64(3)}}), HaveField("Expect", ConsistOf(HaveField("Object", HaveKeyWithValue("data", scenario.Object{"size": "3"}))))),
		HaveField("Name", "set-settings"),
	))
}
