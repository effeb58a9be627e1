package trial

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func needManager(t *testing.T) {
	if err := shared.Cluster.MissingManager(); err != nil {
		t.Skip(err)
	}
}

func needClusterNetwork(t *testing.T) *WithT {
	g := needPods(t)
	if needManager(t); pod.NoClusterNetwork() != nil {
		t.Skip(pod.NoClusterNetwork())
	}
	return g
}

func TestBuiltInControllersWorkForAPod(t *testing.T) {
	g := needClusterNetwork(t)
	sc, err := scenario.Load("testdata/built-in-controllers.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	res := runBriefly(t, specimenSubject(t, "operator"), sc, Options{})
	g.Expect(res.Verdict).To(Equal(result.Pass), report.Describe(res))
}

func TestBesideAProcessOnTheHostPodsKeepLoopbackAddresses(t *testing.T) {
	needManager(t)
	res := play(t, specimenSubject(t, "per-namespace"), Options{}, `
- join: team-a
- apply: {apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: team-a}, spec: {containers: [{name: main, image: none}]}}
- expect: {object: {apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: team-a}}, that: 'object.status.podIP.startsWith("127.")', within: 10s}`)
	NewWithT(t).Expect(res.Verdict).To(Equal(result.Pass), report.Describe(res))
}

func TestThePreflightNamesAMissingManager(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	binaries, err := assets.Find(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	for _, program := range []string{binaries.APIServer, binaries.Etcd} {
		g.Expect(os.Symlink(program, filepath.Join(dir, filepath.Base(program)))).To(Succeed())
	}
	t.Setenv("KUBEBUILDER_ASSETS", dir)
	env, err := Start(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(env.Stop()).To(Succeed()) }()
	g.Expect(env.Prepare(t.Context(), specimenSubject(t, "per-namespace"))).To(HaveField("Notes",
		ContainElement(And(HavePrefix("kube-controller-manager did not run, so StatefulSets"), ContainSubstring("KUBEBUILDER_ASSETS has no")))))
}

const neighbours = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: looker, namespace: around}
spec:
  selector: {matchLabels: {app: looker}}
  template:
    metadata: {labels: {app: looker}}
    spec:
      initContainers: [{name: prepare, image: x, volumeMounts: &mounts [{name: shared, mountPath: /shared}]}]
      containers: [{name: main, image: x, volumeMounts: *mounts, env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]}]
      volumes: [{name: shared, emptyDir: {}}]
---
{apiVersion: v1, kind: Service, metadata: {name: looker, namespace: around}, spec: {selector: {app: looker}, ports: [{port: 8080}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: backend, namespace: around}, spec: {template: {metadata: {labels: {app: backend}}, spec: {containers: [{name: main, image: x}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: backend, namespace: around}, spec: {selector: {app: backend}, ports: [{port: 8080, targetPort: 9000}]}}
`

// greets serves its first argument on the port in its second, and keeps printing what the URLs after those answer.
const greets = `import http.server, os, sys, threading, time, urllib.request
class Greeter(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers(); self.wfile.write(sys.argv[1].encode())
    def log_message(self, *_): pass
threading.Thread(target=http.server.HTTPServer((os.environ.get("POD_IP", ""), int(sys.argv[2])), Greeter).serve_forever).start()
while sys.argv[3:]:
    for url in sys.argv[3:]:
        try: print(url, urllib.request.urlopen(url, timeout=5).read().decode(), flush=True)
        except OSError as e: print(url, "failed", type(getattr(e, "reason", e)).__name__, flush=True)
    time.sleep(0.1)
`

func TestAPodFindsItselfAndItsNeighbours(t *testing.T) {
	g := needClusterNetwork(t)
	opened, output, err := started(t, loadFolder(t, map[string]string{"objects.yaml": neighbours, "greets.py": greets, "subject.yaml": `version: 1
manifests: objects.yaml
processes:
  - name: main
    workload: looker
    ready: none
    command: [sh, -c, 'exec python3 greets.py "` + "`cat /shared/word`" + `" 8080 "$@"', sh,
      http://looker:8080, http://backend.around.svc:8080, http://db-0.db.default:8080, http://plain.default.svc.cluster.local, http://nowhere.around]
  - {name: prepare, workload: looker, container: prepare, command: [sh, -c, echo prepared >/shared/word]}
  - {name: backend, workload: backend, helper: true, ready: none, command: [python3, greets.py, from-backend, "9000"]}
  - {name: db, standsFor: {app: db}, ready: none, command: [python3, greets.py, from-db, "8080"]}` + anyTenant}))
	g.Expect(err).NotTo(HaveOccurred())
	for _, object := range parseSteps(t, `
- apply:
  - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, selector: {app: db}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: db-0, labels: {app: db}}, spec: {hostname: db-0, subdomain: db, containers: [{name: main, image: db}]}}
  - {apiVersion: v1, kind: Service, metadata: {name: plain}, spec: {selector: {app: plain}, ports: [{port: 80}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: plain, labels: {app: plain}}, spec: {containers: [{name: main, image: web}]}}`).Steps[0].Apply {
		placed, err := opened.Prober.Objects.Place(object, "default")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(opened.Prober.Objects.Apply(t.Context(), placed)).Error().NotTo(HaveOccurred())
	}
	for _, line := range []string{
		"looker:8080 prepared", "backend.around.svc:8080 from-backend", "db-0.db.default:8080 from-db",
		"plain.default.svc.cluster.local namespace=default pod=plain image=web", "nowhere.around failed gaierror",
	} {
		g.Eventually(output).Should(ContainSubstring("http://" + line + "\n"))
	}

	c, get := shared.Cluster.Typed, metav1.GetOptions{}
	own, err := c.CoreV1().Pods("around").Get(t.Context(), "looker-0", get)
	g.Expect(err).NotTo(HaveOccurred())
	set, err := c.AppsV1().ReplicaSets("around").Get(t.Context(), metav1.GetControllerOf(own).Name, get)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.AppsV1().Deployments("around").Get(t.Context(), metav1.GetControllerOf(set).Name, get)).To(HaveField("Status.ReadyReplicas", int32(1)))
	g.Expect(c.CoreV1().Nodes().Get(t.Context(), own.Spec.NodeName, get)).To(HaveField("Spec.Taints", BeEmpty()))
	g.Expect(c.CoreV1().Services("default").Get(t.Context(), "kubernetes", get)).To(HaveField("Spec.ClusterIP", certificate.APIServerAddress.String()))
	for namespace, service := range map[string]string{"around": "looker", "default": "kubernetes"} {
		g.Eventually(c.DiscoveryV1().EndpointSlices(namespace).List).WithArguments(t.Context(), metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + service}).
			Should(HaveField("Items", ConsistOf(HaveField("Endpoints", HaveLen(1)))), service)
	}
}

func TestAPodDoesNotStartAfterItsInitContainerFailed(t *testing.T) {
	g := needPods(t)
	opened, _, err := started(t, loadFolder(t, map[string]string{"objects.yaml": neighbours, "subject.yaml": `version: 1
manifests: objects.yaml
processes:
  - {name: main, workload: looker, ready: none, command: [sleep, "600"]}
  - {name: prepare, workload: looker, container: prepare, command: [sh, -c, "echo no schema; exit 4"]}` + anyTenant}))
	g.Expect(err).To(MatchError("init container prepare exited (exit status 4)\n    no schema"))
	g.Expect(opened.Group.Processes()[0].HasStarted()).To(BeFalse())
}

func TestExecInAPodGetsTheScriptedAnswer(t *testing.T) {
	g, configs := NewWithT(t), make(chan *rest.Config, 1)
	opened, _, err := started(t, reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
		configs <- config
		<-ctx.Done()
		return nil
	}, "timeouts:", `exec: [{match: ^whoami, stdout: $(NAMESPACE)/$(POD)}, {match: "a b$", stderr: broken, exitCode: 3}]`+"\ntimeouts:"))
	g.Expect(err).NotTo(HaveOccurred())
	config := <-configs
	pods := kubernetes.NewForConfigOrDie(config).CoreV1()
	g.Expect(pods.Pods("default").Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "shell"}, Spec: corev1.PodSpec{NodeName: "kubechurn", Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	run := func(overWebSocket bool, pod, line string) string {
		address := pods.RESTClient().Post().Namespace("default").Resource("pods").Name(pod).SubResource("exec").
			VersionedParams(&corev1.PodExecOptions{Command: strings.Fields(line), Stdin: true, Stdout: true, Stderr: true}, scheme.ParameterCodec).URL()
		executor, err := remotecommand.NewSPDYExecutor(config, http.MethodPost, address)
		if overWebSocket {
			executor, err = remotecommand.NewWebSocketExecutor(config, http.MethodGet, address.String())
		}
		g.Expect(err).NotTo(HaveOccurred())
		var stdout, stderr bytes.Buffer
		err = executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdin: strings.NewReader("input"), Stdout: &stdout, Stderr: &stderr})
		return fmt.Sprintf("%s|%s|%v", &stdout, &stderr, err)
	}
	for _, overWebSocket := range []bool{false, true} {
		g.Expect(run(overWebSocket, "shell", "whoami")).To(Equal("default/shell||<nil>"))
		g.Expect(run(overWebSocket, "shell", "run a b")).To(Equal("|broken|command terminated with exit code 3"))
		g.Expect(run(overWebSocket, "shell", "other")).To(Equal("||<nil>"))
		g.Expect(run(overWebSocket, "none", "whoami")).To(ContainSubstring(`pods "none" not found`))
	}
	g.Expect(opened.Commands()).To(And(HaveLen(3), ContainElement(session.Command{Namespace: "default", Pod: "shell", Line: "other"})))
	g.Expect(opened.Proxy.Arm(scenario.Fault{Name: "refused", Status: http.StatusForbidden, Match: scenario.Match{Resource: "pods/exec"}})).To(Succeed())
	g.Expect(run(false, "shell", "whoami")).NotTo(ContainSubstring("<nil>"))
}
