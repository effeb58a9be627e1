package trial

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func freePort(t *testing.T) string {
	// It is below the ports of outgoing connections and of $(PORT_X), and no other test's if the process ID differs.
	for port := 5000 + os.Getpid()%2000*2; ; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil && !handedOut[port] {
			handedOut[port] = true
			t.Cleanup(func() { delete(handedOut, port) })
			return fmt.Sprint(port)
		}
	}
}

var handedOut = map[int]bool{}

const hooked = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: parts.hooked.example.com, annotations: {cert-manager.io/inject-ca-from: hooked/serving}}
spec:
  group: hooked.example.com
  scope: Cluster
  names: {kind: Part, plural: parts}
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: hooks, namespace: hooked, path: /convert}}}}
  versions:
    - {name: v1, served: true, storage: true, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v2, served: true, storage: false, schema: *any}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hooks, namespace: hooked}
spec:
  template:
    metadata: {labels: {app: hooks}}
    spec:
      containers: [{name: main, image: x, args: [/certs], volumeMounts: [{name: certs, mountPath: /certs}]}]
      volumes: [{name: certs, secret: {secretName: serving}}]
---
{apiVersion: v1, kind: Service, metadata: {name: hooks, namespace: hooked}, spec: {selector: {app: hooks}, ports: [{port: 443, targetPort: PORT}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: hooked, annotations: {cert-manager.io/inject-ca-from-secret: hooked/serving}}
webhooks:
  - name: mark.example.com
    <<: &hook
      admissionReviewVersions: [v1]
      sideEffects: None
      rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: [configmaps, parts], operations: ["*"]}]
    clientConfig: {service: {name: hooks, namespace: hooked}}
  - {name: elsewhere.example.com, <<: *hook, clientConfig: {service: {name: other, namespace: hooked}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving, namespace: hooked}, spec: {secretName: serving, dnsNames: [hooks.hooked.svc]}}
`

// serveHooks marks what it admits and what it converts, with the certificate that is in its volume at each call.
func serveHooks(ctx context.Context, port string) error {
	settings, _ := launch.SettingsFrom(ctx)
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		if review.Response = (&admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}); review.Request.Operation == admissionv1.Create {
			review.Response.PatchType, review.Response.Patch = new(admissionv1.PatchTypeJSONPatch), []byte(`[{"op": "add", "path": "/metadata/labels", "value": {"admitted": "yes"}}]`)
		}
		_ = json.NewEncoder(w).Encode(review)
	})
	mux.HandleFunc("/convert", func(w http.ResponseWriter, r *http.Request) {
		var review apiextensionsv1.ConversionReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}, ConvertedObjects: review.Request.Objects}
		for i, raw := range review.Request.Objects {
			var object unstructured.Unstructured
			_ = object.UnmarshalJSON(raw.Raw)
			object.Object["apiVersion"], object.Object["converted"] = review.Request.DesiredAPIVersion, true
			review.Response.ConvertedObjects[i].Raw, _ = object.MarshalJSON()
		}
		_ = json.NewEncoder(w).Encode(review)
	})
	server := &http.Server{Addr: "127.0.0.1:" + port, Handler: mux, TLSConfig: &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(settings.Args[0], "tls.crt"), filepath.Join(settings.Args[0], "tls.key"))
		return &pair, err
	}}}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	return server.ListenAndServeTLS("", "")
}

// makeOwnCertificate does as a controller without cert-manager does.
func makeOwnCertificate(ctx context.Context, config *rest.Config) error {
	authority, err := certificate.NewAuthority()
	if err != nil {
		return err
	}
	files, err := authority.Files(certificate.Request{DNSNames: []string{"hooks.hooked.svc"}})
	if err != nil {
		return err
	}
	client := kubernetes.NewForConfigOrDie(config)
	if _, err := client.CoreV1().Secrets("hooked").Update(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "serving"}, Data: files}, metav1.UpdateOptions{}); err != nil {
		return err
	}
	patch, _ := json.Marshal([]any{map[string]any{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": files["ca.crt"]}})
	_, err = client.AdmissionregistrationV1().MutatingWebhookConfigurations().Patch(ctx, "hooked", types.JSONPatchType, patch, metav1.PatchOptions{})
	return err
}

func TestWebhooksAreCalledAndNeverHoldUpTheCleanUp(t *testing.T) {
	const (
		configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: marked, namespace: default%s}}"
		part      = "{apiVersion: hooked.example.com/%s, kind: Part, metadata: {name: marked}%s}"
	)
	issued, ownMade := hooked, hooked[:strings.LastIndex(hooked, "---")]+"---\n{apiVersion: v1, kind: Secret, metadata: {name: serving, namespace: hooked}}"
	for _, c := range []struct{ name, manifests, input, want string }{
		{"mutating", issued, fmt.Sprintf(configMap, ""), fmt.Sprintf(configMap, ", labels: {admitted: yes}")},
		{"conversion", issued, fmt.Sprintf(part, "v2", ""), fmt.Sprintf(part, "v1", ", converted: true")},
		{"a certificate of its own", ownMade, fmt.Sprintf(configMap, ""), fmt.Sprintf(configMap, ", labels: {admitted: yes}")},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, port := NewWithT(t), freePort(t)
			s := loadFolder(t, map[string]string{
				"objects.yaml": strings.Replace(c.manifests, "PORT", port, 1) + "\n---\n" + adminFor("hooked"),
				"subject.yaml": "version: 1\nmanifests: objects.yaml\nprocesses: [{name: main, workload: hooks, command: [unused], ready: none}]\n" +
					"tenant: {join: {}, probes: [{name: p, apply: [" + c.input + "], expect: {object: " + c.want + "}}]}",
			})
			s.Processes[0].Func = func(ctx context.Context, config *rest.Config) error {
				if c.manifests == ownMade {
					if err := makeOwnCertificate(ctx, config); err != nil {
						return err
					}
				}
				return serveHooks(ctx, port)
			}
			// A second session finds the cluster as the first did.
			for range 2 {
				t.Run("session", func(t *testing.T) {
					g := NewWithT(t)
					opened, _, err := started(t, s)
					g.Expect(err).NotTo(HaveOccurred())
					g.Expect(opened.SkippedManifests()).To(ConsistOf(ContainSubstring("webhook elsewhere.example.com")))
					g.Expect(opened.Prober.HasResultWithoutInput(t.Context(), &s.Tenant.Probes[0], "default")).To(BeFalse())
					work, err := opened.Prober.Give(t.Context(), &s.Tenant.Probes[0], "default")
					g.Expect(err).NotTo(HaveOccurred())
					g.Expect(work.Look(t.Context())).To(HaveField("Done", true))
				})
			}
			g.Expect(shared.Err()).NotTo(HaveOccurred())
		})
	}
}

// hookedSubject serves the webhooks of hooked, with each pair of edits made to its manifests.
func hookedSubject(t *testing.T, process string, edits ...string) *subject.Subject {
	port := freePort(t)
	s := loadFolder(t, map[string]string{
		"objects.yaml": strings.NewReplacer(append(edits, "PORT", port)...).Replace(hooked),
		"subject.yaml": "version: 1\nmanifests: objects.yaml\nprocesses: [{name: main, workload: hooks, command: [unused], " + process + "}]" + anyTenant,
	})
	s.Processes[0].Func = func(ctx context.Context, _ *rest.Config) error { return serveHooks(ctx, port) }
	return s
}

// admit returns the labels that the webhooks would give a new ConfigMap.
func admit(ctx context.Context) (map[string]string, error) {
	admitted, err := shared.Cluster.Typed.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(ctx,
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "asked"}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return admitted.Labels, err
}

func TestAWebhookIsCalledOnlyWhileItsProcessIsReady(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	var isUnready atomic.Bool
	health := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if isUnready.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer health.Close()
	probe := fmt.Sprintf("image: x, readinessProbe: {httpGet: {port: %d}, periodSeconds: 1, failureThreshold: 1},", health.Listener.Addr().(*net.TCPAddr).Port)
	_, _, err := started(t, hookedSubject(t, "", "image: x,", probe))
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(admit).WithContext(t.Context()).Should(HaveKey("admitted"))

	isUnready.Store(true)
	failure := func() error {
		_, err := admit(t.Context())
		return err
	}
	g.Eventually(failure).Should(MatchError(ContainSubstring("Service Unavailable")))
	isUnready.Store(false)
	g.Eventually(admit).WithContext(t.Context()).Should(HaveKey("admitted"))
}

func TestAWebhookThatAppearsLaterGetsItsCA(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(time.Minute)
	_, _, err := started(t, hookedSubject(t, "ready: none", "resources: [configmaps, parts]", "resources: [parts]"))
	g.Expect(err).NotTo(HaveOccurred())
	secrets := shared.Cluster.Typed.CoreV1().Secrets("hooked")
	serving, err := secrets.Get(ctx, "serving", metav1.GetOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	hasCA := ContainSubstring(`"caBundle":%q`, base64.StdEncoding.EncodeToString(serving.Data["ca.crt"]))

	// create returns a function that reads the object as JSON.
	create := func(resource, manifest string) func() (string, error) {
		o := &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte(manifest), o)).To(Succeed())
		client := shared.Cluster.Dynamic.Resource(o.GroupVersionKind().GroupVersion().WithResource(resource))
		g.Expect(client.Create(ctx, o, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		// The session removes webhook configurations, and waits until they have ceased to apply.
		if !cluster.IsWebhookConfiguration(o) {
			t.Cleanup(func() {
				g.Expect(client.Delete(context.Background(), o.GetName(), metav1.DeleteOptions{})).To(Succeed())
			})
		}
		return func() (string, error) {
			stored, err := client.Get(ctx, o.GetName(), metav1.GetOptions{})
			text, _ := json.Marshal(stored)
			return string(text), err
		}
	}
	const (
		asks    = "annotations: {cert-manager.io/inject-ca-from: hooked/serving}"
		service = "service: {name: hooks, namespace: hooked}"
		hook    = `{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, metadata: {name: late, %s}, webhooks: [{
  name: late.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {` + service + `},
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [%s], operations: [CREATE]}]}]}`
	)
	create("mutatingwebhookconfigurations", fmt.Sprintf(hook, "Mutating", asks, "configmaps"))
	g.Eventually(admit).WithContext(ctx).Should(HaveKey("admitted"))
	g.Eventually(create("customresourcedefinitions", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: lates.late.example.com, `+asks+`}, spec: {group: late.example.com, scope: Cluster, names: {kind: Late, plural: lates},
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {`+service+`}}},
  versions: [{name: v1, served: false, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)).Should(hasCA)
	g.Eventually(create("apiservices", `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.served.example.com, `+asks+`},
  spec: {group: served.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {name: absent, namespace: hooked}}}`)).Should(hasCA)

	fromSecret := create("validatingwebhookconfigurations",
		fmt.Sprintf(hook, "Validating", "annotations: {cert-manager.io/inject-ca-from-secret: hooked/late}", "podtemplates"))
	g.Expect(secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "late"}, Data: serving.Data}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	g.Eventually(fromSecret).Should(hasCA)
	g.Expect(secrets.Delete(ctx, "late", metav1.DeleteOptions{})).To(Succeed())
}

func TestAProbeThatItsInputSatisfiesIsRefusedEvenIfThatNeedsConverting(t *testing.T) {
	const part = "{apiVersion: hooked.example.com/v2, kind: Part, metadata: {name: $(NAME)}}"
	port := freePort(t)
	s := loadFolder(t, map[string]string{
		"objects.yaml": strings.Replace(hooked, "PORT", port, 1),
		"subject.yaml": "version: 1\nmanifests: objects.yaml\nprocesses: [{name: main, workload: hooks, command: [unused], ready: none}]\n" +
			"tenant: {join: {}, probes: [{name: p, apply: [" + part + "], expect: {object: " + part + "}}]}",
	})
	s.Processes[0].Func = func(ctx context.Context, _ *rest.Config) error { return serveHooks(ctx, port) }
	NewWithT(t).Expect(failedPreflight(t, s)).To(MatchError(ContainSubstring("has not written to its input")))
}

func TestAnotherTenantsFaultDoesNotExcuseADeniedJoin(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "admitting")
	for _, manifest := range s.Manifests {
		if hooks, isConfiguration := manifest["webhooks"].([]any); isConfiguration {
			// The specimen denies the creation of whatever it is asked about outside its tenants.
			onNamespaces := hooks[1].(map[string]any)
			onNamespaces["objectSelector"] = map[string]any{"matchLabels": map[string]any{corev1.LabelMetadataName: "team-b"}}
			onNamespaces["rules"].([]any)[0].(map[string]any)["operations"] = []any{"CREATE"}
		}
	}
	patience := s.Timeouts
	patience.Served = time.Second
	res := play(t, s, Options{Timeouts: patience},
		"[{fault: {name: broken, match: {namespace: team-a}, status: 403}}, {join: team-a}, {expect: {fired: broken}}, {join: team-b}]")
	g.Expect(res.Violations).To(ContainElement(HaveField("Check", check.BystanderBlocked)), res.Reason)
}

func adminFor(namespace string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: default, namespace: %[1]s}]}`, namespace)
}

func TestAWebhooksRefusalIsEvidence(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "admitting")

	res := playBuiltin(t, s, "outsider-ignored")
	g.Expect(res.Verdict).To(Equal(result.Pass), res.Reason)
	g.Expect(res.NotChecked).NotTo(HaveKey(check.StaleOutput))

	res = play(t, s, Options{}, "[{create: team-a}, {work: team-a}, {join: team-a}, {expect: {done: team-a}}]")
	g.Expect(res.Verdict).To(Equal(result.Pass), "work that was refused before the join is given again: %s", res.Reason)

	res = playBuiltin(t, s, "work-while-down")
	g.Expect(res.Inapplicable).To(BeTrue(), "%+v", res)
	g.Expect(res.Reason).To(ContainSubstring("fails closed"))

	res = playBuiltin(t, s, "kill-after-write")
	g.Expect(res.Verdict).To(Equal(result.Pass), "a write waits for a process that is on its way back: %+v", res)

	// Its cache never hears of the join.
	res = play(t, s, Options{}, "[{fault: {name: deaf, match: {resource: namespaces, verbs: [watch]}, watch: stall}}, {join: team-a}, {expect: {served: team-a, within: 1s}}]")
	g.Expect(res.Violations).To(ContainElement(And(HaveField("Check", check.NotServed), HaveField("Evidence", ContainElement(ContainSubstring("team-a is no tenant"))))))
}
