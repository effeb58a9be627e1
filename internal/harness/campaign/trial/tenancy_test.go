package trial

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func idles(ctx context.Context, _ *rest.Config) error {
	<-ctx.Done()
	return nil
}

// onlyAlice lets nobody else create the register.
const onlyAlice = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: only-alice}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [clusterroles], resourceNames: [register], operations: [CREATE]}]}
  validations: [{expression: "request.userInfo.username == 'alice' && request.userInfo.groups == ['owners', 'system:authenticated']"}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: only-alice}, spec: {policyName: only-alice, validationActions: [Deny]}}
`

func TestActionsAreTakenInOrderAsTheUserAndUndone(t *testing.T) {
	g := NewWithT(t)
	s := loadFolder(t, map[string]string{"policy.yaml": onlyAlice, "subject.yaml": `version: 1
manifests: policy.yaml
processes: [{name: main, command: [unused], ready: none}]
tenant:
  as: {user: alice, groups: owners}
  setup:
    apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: register, labels: {kept: "yes"}}}
    expect: {object: {apiVersion: v1, kind: Node}, that: size(objects) == 1}
  join:
    - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
    - patch:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: first}, data: {then: patched}}
        - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: register, labels: {$(NAMESPACE): in}}}
      append: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: register}, rules: [{verbs: [get], nonResourceURLs: [/$(NAMESPACE)]}]}
  probes: [{name: any, expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: any}}}}]`})
	s.Processes[0].Func = idles
	opened, _, err := started(t, s)
	g.Expect(err).NotTo(HaveOccurred())
	register := func() (labels map[string]string, paths []string) {
		role, err := shared.Cluster.Typed.RbacV1().ClusterRoles().Get(t.Context(), "register", metav1.GetOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		for _, rule := range role.Rules {
			paths = append(paths, rule.NonResourceURLs...)
		}
		return role.Labels, paths
	}
	for _, name := range []string{"team-a", "team-b", "team-c", "team-a"} {
		g.Expect(opened.Namespaces.Join(t.Context(), name)).To(Succeed())
	}
	labels, paths := register()
	g.Expect(labels).To(HaveLen(4))
	g.Expect(paths).To(HaveExactElements("/team-a", "/team-b", "/team-c"))
	configMaps := shared.Cluster.Typed.CoreV1().ConfigMaps("team-a")
	g.Expect(configMaps.Get(t.Context(), "first", metav1.GetOptions{})).To(HaveField("Data", HaveKeyWithValue("then", "patched")))

	g.Expect(opened.Namespaces.Leave(t.Context(), "team-a", tenancy.UntilDeadline)).To(Succeed())
	g.Expect(opened.Namespaces.Delete(t.Context(), "team-c", 0, tenancy.UntilDeadline)).To(Succeed())
	labels, paths = register()
	g.Expect(labels).To(Equal(map[string]string{"kept": "yes", "team-b": "in"}))
	g.Expect(paths).To(HaveExactElements("/team-b"))
	g.Expect(configMaps.List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=first"})).To(HaveField("Items", BeEmpty()))
}

func TestANamespaceThatIsBeingDeletedIsNotEditedToLeave(t *testing.T) {
	g := NewWithT(t)
	s := loadFolder(t, map[string]string{"subject.yaml": `version: 1
processes: [{name: main, command: [unused], ready: none}]
tenant:
  join: {patch: {apiVersion: v1, kind: Namespace, metadata: {name: $(NAMESPACE), labels: {tenant: "yes"}}}}
  leave: {patch: {apiVersion: v1, kind: Namespace, metadata: {name: $(NAMESPACE), labels: {tenant: "refused by the server"}}}}
  probes: [{name: any, expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: any}}}}]`})
	s.Processes[0].Func = idles
	opened, _, err := started(t, s)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(opened.Namespaces.Join(t.Context(), "team-a")).To(Succeed())
	g.Expect(opened.Namespaces.Leave(t.Context(), "team-a", tenancy.UntilDeadline)).To(MatchError(ContainSubstring("refused by the server")))
	g.Expect(opened.Namespaces.Delete(t.Context(), "team-a", time.Millisecond, tenancy.UntilDeadline)).To(Succeed())
}

func TestASetUpThatNeverHoldsFailsThePreflight(t *testing.T) {
	s := reloaderSubject(t, idles, "tenant:\n", "tenant:\n  setup: {expect: {object: {apiVersion: v1, kind: Node, metadata: {name: kubechurn}}, that: object.spec.unschedulable}}\n")
	s.Timeouts.Ready = 200 * time.Millisecond
	NewWithT(t).Expect(failedPreflight(t, s).Cause).To(MatchError(
		"action 1 of setup still failed after 200ms: wanted Node kubechurn such that object.spec.unschedulable, and saw no spec.unschedulable"))
}

func TestAWebhookThatTheSubjectRegistersLateIsWaitedFor(t *testing.T) {
	g := NewWithT(t)
	s := loadFolder(t, map[string]string{"objects.yaml": neighbours + `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: looker}, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: default, namespace: around}]}`,
		"subject.yaml": "version: 1\nmanifests: objects.yaml\nprocesses: [{name: main, workload: looker, command: [unused], ready: none}]" + anyTenant})
	_, authority, err := certificate.New()
	g.Expect(err).NotTo(HaveOccurred())
	s.Processes[0].Func = func(ctx context.Context, config *rest.Config) error {
		_ = poll.Sleep(ctx, 500*time.Millisecond)
		_, _ = kubernetes.NewForConfigOrDie(config).AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
			ObjectMeta: metav1.ObjectMeta{Name: "late"},
			Webhooks: []admissionv1.ValidatingWebhook{{
				Name: "late.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
				ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "around", Name: "none"}, CABundle: authority},
				Rules: []admissionv1.RuleWithOperations{{
					Operations: []admissionv1.OperationType{admissionv1.Create}, Rule: admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"podtemplates"}},
				}},
			}},
		}, metav1.CreateOptions{})
		return idles(ctx, config)
	}
	inSession := func(start func(context.Context, *session.Session) error) {
		opened, ctx, err := shared.Open(t.Context(), s, session.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		defer func() { g.Expect(opened.Close(t.Context())).To(Succeed()) }()
		g.Expect(start(ctx, opened)).To(Succeed())
		g.Expect(shared.Cluster.ActiveWebhooks(ctx)).To(HaveLen(1))
	}
	var own session.OwnWebhooks
	inSession(func(ctx context.Context, opened *session.Session) (err error) {
		own, err = opened.StartFirst(ctx)
		return err
	})
	inSession(func(ctx context.Context, opened *session.Session) error { return opened.Start(ctx, own) })
}

func TestEachOfSeveralExpectationsIsOwed(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "never-cleans-up")
	p := s.Tenant.Probes[0]
	// The first two hold without the subject. They make the probe neither vacuous nor done in an outsider.
	input := subject.Expectation{Object: scenario.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": scenario.Object{"name": "$(NAME)"}}}
	noPods := subject.Expectation{Object: scenario.Object{"apiVersion": "v1", "kind": "Pod"}, That: "size(objects) == 0"}
	s.Tenant.Probes = []subject.Probe{p.Expecting(input, noPods, p.Expect)}
	res := play(t, s, Options{}, "[{create: outsider}, {join: team-a}, {work: team-a}, {expect: {done: team-a}}, {expect: {released: outsider}}]")
	g.Expect(res.Violations).NotTo(ContainElement(HaveField("Namespace", "outsider")), report.Describe(res))
	g.Expect(res.Violations).To(HaveEach(And(HaveField("Check", check.StaleOutput), HaveField("Identity.Resource", "secrets"))), report.Describe(res))
}

func TestWhereEveryNamespaceIsATenantTheInputComesAndGoes(t *testing.T) {
	g, s := needClusterNetwork(t), specimenSubject(t, "operator")
	res, err := shared.Run(t.Context(), s, parseSteps(t, "[{join: a}, {expect: {served: a}}, {leave: a}, {expect: {released: a}}, {join: a}, {expect: {done: a}}]"), Options{})
	g.Expect(res.Verdict, err).To(Equal(result.Pass), report.Describe(res))
	var names []string
	for _, e := range res.History.Events {
		if e.Work != nil && e.Work.Change == history.WorkGiven && e.Work.Terms.Part == 0 {
			names = append(names, e.Work.Terms.Name)
		}
	}
	g.Expect(names[1]).To(Equal(names[0]), "the input is created again under its name")

	held := *s
	held.Tenant.Probes = []subject.Probe{s.Tenant.Probes[0]}
	held.Tenant.Probes[0].Apply = append(s.Tenant.Probes[0].Apply[:1:1], scenario.Object{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": scenario.Object{"name": "$(NAME)", "finalizers": []any{"example.com/never"}},
	})
	held.Timeouts.Released = time.Second
	res = play(t, &held, Options{}, "[{join: a}, {expect: {served: a}}, {leave: a}]")
	g.Expect(res.Violations).To(ContainElement(And(HaveField("Check", check.DeletionStuck), HaveField("Message", ContainSubstring("example.com/never")))), report.Describe(res))
}

// onEachJob is a controller that calls serve once for each ConfigMap with the label job.
func onEachJob(serve func(context.Context, typedcorev1.CoreV1Interface, *corev1.ConfigMap)) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		core := kubernetes.NewForConfigOrDie(config).CoreV1()
		changes, err := core.ConfigMaps("").Watch(ctx, metav1.ListOptions{LabelSelector: "job"})
		if err != nil {
			return err
		}
		for event := range changes.ResultChan() {
			if event.Type == watch.Added {
				serve(ctx, core, event.Object.(*corev1.ConfigMap))
			}
		}
		return idles(ctx, config)
	}
}

// deletesAfterServing serves each ConfigMap with a Secret that a finalizer holds, and deletes those of a when b gets work.
var deletesAfterServing = onEachJob(func(ctx context.Context, core typedcorev1.CoreV1Interface, input *corev1.ConfigMap) {
	if input.Namespace == "b" {
		_ = core.Secrets("a").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
		return
	}
	_, _ = core.Secrets(input.Namespace).Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: input.Name, Finalizers: []string{"example.com/in-use"}}}, metav1.CreateOptions{})
})

const deleteSecretsOfA = "[{join: [a, b]}, {expect: {served: a}}, {work: b}, {expect: {kept: a, for: 1s}}]"

func servedWithSecrets(t *testing.T, expect string) *subject.Subject {
	s := loadFolder(t, map[string]string{"subject.yaml": `version: 1
processes: [{name: main, command: [unused]}]
tenant:
  join: {}
  probes: [{name: p, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: $(NAME), labels: {job: serve}}}, expect: ` + expect + `}]
timeouts: {served: 3s, released: 1s, quiet: 100ms}`})
	s.Processes[0].Func = deletesAfterServing
	return s
}

func TestAResultThatOnlyAFinalizerKeepsIsLost(t *testing.T) {
	s := servedWithSecrets(t, "{object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}}")
	NewWithT(t).Expect(play(t, s, Options{}, deleteSecretsOfA).Violations).To(ContainElement(And(
		HaveField("Check", check.ResultLost), HaveField("Evidence", ContainElement(ContainSubstring("held by example.com/in-use"))),
	)))
}

func TestAListIsLostWhenOneOfItsObjectsIsDeleted(t *testing.T) {
	s := servedWithSecrets(t, "{object: {apiVersion: v1, kind: Secret}, that: 'objects.exists(o, o.metadata.name == \"$(NAME)\")'}")
	NewWithT(t).Expect(play(t, s, Options{}, deleteSecretsOfA).Violations).To(ContainElement(HaveField("Check", check.ResultLost)))
}

func TestAResultThatOnlyStopsMatchingHasNotVanished(t *testing.T) {
	s := servedWithSecrets(t, "{object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}, that: '!has(object.metadata.deletionTimestamp)'}, goneAfter: delete")
	res := play(t, s, Options{}, "[{join: [a, b]}, {expect: {served: a}}, {withdraw: a}, {work: b}, {expect: {done: a}}]")
	NewWithT(t).Expect(res.Violations).To(ContainElement(And(HaveField("Check", check.StaleOutput), HaveField("Evidence", ContainElement(ContainSubstring("Secret work-00001"))))), report.Describe(res))
}

func TestAnAbsenceThatCouldNotFailIsRefused(t *testing.T) {
	s := servedWithSecrets(t, "{object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}}")
	for expression, want := range map[string]string{`object.status.phse == "Ready"`: "has no field status.phse", `object.metadata.name > 3`: "mixes types"} {
		res := play(t, s, Options{}, "[{expect: {absent: {apiVersion: v1, kind: Node}, that: '"+expression+"'}}]")
		NewWithT(t).Expect(res.Reason).To(ContainSubstring(want))
	}
}
