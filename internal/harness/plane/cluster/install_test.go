package cluster

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

func beNotFound() OmegaMatcher  { return MatchError(apierrors.IsNotFound, "IsNotFound") }
func beForbidden() OmegaMatcher { return MatchError(apierrors.IsForbidden, "IsForbidden") }

func heldConfigMap(namespace string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: held, namespace: ` + namespace + `, finalizers: [example.com/hold]}}`
}

func clientAs(t *testing.T, g *WithT, serviceAccount string) kubernetes.Interface {
	token, err := shared.Token(t.Context(), serviceAccount)
	g.Expect(err).NotTo(HaveOccurred())
	config := rest.AnonymousClientConfig(shared.Config)
	config.BearerToken = token
	return kubernetes.NewForConfigOrDie(config)
}

func TestInstallTakesHelmOutput(t *testing.T) {
	t.Parallel()
	g := patient(t)
	text := `{apiVersion: helm.example.com/v2, kind: Widget, metadata: {name: first, namespace: helm}}
---
` + crd("helm.example.com", `conversion: {strategy: Webhook},`) + `
---
# an empty template
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: homeless}}]}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: manager, namespace: helm}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.extra.example.com}}
---
{apiVersion: monitoring.example.com/v1, kind: ServiceMonitor, metadata: {name: metrics}}`
	manifests := documents(t, text)
	for range 2 {
		g.Expect(shared.Install(t.Context(), nil, manifests)).To(HaveField("Skipped", Equal([]string{
			"CustomResourceDefinition widgets.helm.example.com (only its conversion webhook)",
			"Deployment helm/manager (a workload)",
			"ValidatingWebhookConfiguration hook (a webhook configuration)",
			"APIService v1.extra.example.com (an aggregated API)",
			"ServiceMonitor metrics (no CRD defines its API group)",
		})))
	}
	g.Expect(manifests).To(Equal(documents(t, text)))
	mapping, err := shared.Mapper.RESTMapping(schema.GroupKind{Group: "helm.example.com", Kind: "Widget"})
	g.Expect(err).NotTo(HaveOccurred())
	widgets := shared.Dynamic.Resource(mapping.Resource).Namespace("helm")
	g.Expect(widgets.List(t.Context(), metav1.ListOptions{})).To(HaveField("Items", HaveLen(1)))
	g.Expect(shared.Typed.CoreV1().ConfigMaps("default").Get(t.Context(), "homeless", metav1.GetOptions{})).NotTo(BeNil())
	g.Expect(shared.Typed.AppsV1().Deployments("helm").List(t.Context(), metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))

	for range 2 {
		g.Expect(shared.Uninstall(t.Context(), manifests)).To(Succeed())
	}
	g.Expect(widgets.List(t.Context(), metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
	g.Expect(shared.Typed.CoreV1().Namespaces().Get(t.Context(), "helm", metav1.GetOptions{})).To(HaveField("Status.Phase", corev1.NamespaceActive))
}

func TestInstalledCRDIsWarm(t *testing.T) {
	t.Parallel()
	g := patient(t)
	g.Expect(shared.Install(t.Context(), documents(t, crd("warm.example.com", "")), nil)).To(BeZero())
	for _, version := range []string{"v1", "v2"} {
		g.Expect(shared.tryWatch(t.Context(), "warm.example.com", version, "widgets")).To(Succeed())
	}
}

func TestInstallNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	g := patient(t)
	clash := crd("clash.example.com", "")
	for text, want := range map[string]string{
		`{kind: ConfigMap}`:                                                 "manifest 1: apiVersion is missing",
		`{apiVersion: v1, kind: ConfigMap}`:                                 "a ConfigMap among the manifests has no metadata.name",
		`{apiVersion: v1, kind: ConfigMop, metadata: {name: typo}}`:         `install ConfigMop typo: no matches for kind "ConfigMop"`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Valid}}`:    "install ConfigMap default/Not_Valid: ",
		clash + "\n---\n" + strings.ReplaceAll(clash, "widgets", "gadgets"): "its names were refused",
	} {
		_, err := shared.Install(t.Context(), nil, documents(t, text))
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestRBACComesAndGoesWithItsManifests(t *testing.T) {
	t.Parallel()
	g := patient(t)
	account := documents(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: manager, namespace: rbac}}`)
	grants := documents(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: secrets, namespace: rbac, finalizers: [example.com/hold]},
rules: [{apiGroups: [""], resources: [secrets], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: secrets, namespace: rbac, finalizers: [example.com/hold]},
roleRef: {kind: Role, name: secrets}, subjects: [{kind: ServiceAccount, name: manager, namespace: rbac}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: viewer, namespace: ignored},
roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: manager, namespace: rbac}]}`)
	for range 3 {
		g.Expect(shared.Install(t.Context(), nil, account)).To(BeZero())
		client := clientAs(t, g, "rbac/manager").CoreV1()
		attempts := func() []error {
			_, secrets := client.Secrets("rbac").List(t.Context(), metav1.ListOptions{})
			_, pods := client.Pods("").List(t.Context(), metav1.ListOptions{})
			return []error{secrets, pods}
		}
		g.Expect(shared.Install(t.Context(), nil, grants)).To(BeZero())
		g.Expect(attempts()).To(HaveEach(Succeed()))
		g.Expect(shared.Uninstall(t.Context(), grants)).To(Succeed())
		g.Expect(attempts()).To(HaveEach(beForbidden()))
		g.Expect(shared.Uninstall(t.Context(), account)).To(Succeed())
	}
}

func TestToken(t *testing.T) {
	t.Parallel()
	g := patient(t)
	g.Expect(clientAs(t, g, "").CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{})).NotTo(BeNil())
	for account, want := range map[string]string{
		"default/nobody": "ServiceAccount default/nobody does not exist",
		"nowhere/nobody": "ServiceAccount nowhere/nobody does not exist",
		"manager":        "not of the form namespace/name",
	} {
		_, err := shared.Token(t.Context(), account)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestServiceRangeIsLarge(t *testing.T) {
	t.Parallel()
	service := `{apiVersion: v1, kind: Service, metadata: {name: far, namespace: services}, spec: {clusterIP: 10.0.200.1, ports: [{port: 80}]}}`
	patient(t).Expect(shared.Install(t.Context(), nil, documents(t, service))).To(BeZero())
}

func TestForceDeleteStripsEveryFinalizer(t *testing.T) {
	t.Parallel()
	g := patient(t)
	names := []string{"never-made"}
	text := crd("force.example.com", "")
	for i := range 5 {
		name := fmt.Sprint("force-", i)
		names = append(names, name)
		text += "\n---\n" + heldConfigMap(name) + fmt.Sprintf(`
---
{apiVersion: v1, kind: Namespace, metadata: {name: %s, finalizers: [example.com/meta]}, spec: {finalizers: [example.com/spec]}}
---
{apiVersion: force.example.com/v1, kind: Widget, metadata: {name: held, namespace: %[1]s, finalizers: [example.com/hold]}}`, name)
	}
	g.Expect(shared.Install(t.Context(), nil, documents(t, text))).To(BeZero())
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "held", Finalizers: []string{"example.com/hold"}},
		Spec:       corev1.PodSpec{NodeName: "absent", Containers: []corev1.Container{{Name: "main", Image: "image"}}},
	}
	g.Expect(shared.Typed.CoreV1().Pods("force-0").Create(t.Context(), pod, metav1.CreateOptions{})).NotTo(BeNil())
	g.Expect(shared.Typed.CoreV1().Namespaces().Delete(t.Context(), "force-1", metav1.DeleteOptions{})).To(Succeed())

	g.Expect(shared.ForceDelete(t.Context(), names...)).To(Succeed())
	for _, name := range names {
		_, err := shared.Typed.CoreV1().Namespaces().Get(t.Context(), name, metav1.GetOptions{})
		g.Expect(err).To(beNotFound())
	}
	widgets := schema.GroupVersionResource{Group: "force.example.com", Version: "v1", Resource: "widgets"}
	g.Expect(shared.Dynamic.Resource(widgets).List(t.Context(), metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
	g.Expect(shared.ForceDelete(t.Context(), "default")).To(beForbidden())
}
