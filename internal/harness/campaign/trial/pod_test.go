package trial

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

const anyTenant = `
tenant:
  join: {}
  probes: [{name: any, expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: any}}}}]
`

const furnished = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: furnished}, data: {LEVEL: debug, MODE: theirs, file.conf: first}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: furnished}, stringData: {key: s3, other: s4}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: app, namespace: furnished}
spec:
  volumeClaimTemplates: [{metadata: {name: data}}]
  template:
    metadata: {labels: {app: furnished}, annotations: {kubectl.kubernetes.io/default-container: main}}
    spec:
      initContainers: [{name: migrate, image: x}]
      containers:
        - {name: proxy, image: x}
        - name: main
          image: x
          args: ["$(LEVEL)", "$(MODE)", "$$(LEVEL)", "$(UNKNOWN)", "$(JOINED)"]
          resources: {limits: {memory: 64Mi, cpu: 1500m}}
          envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}, prefix: X_}, {secretRef: {name: none, optional: true}}]
          env:
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: key}}}
            - {name: ABSENT, valueFrom: {configMapKeyRef: {name: settings, key: none, optional: true}}}
            - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
            - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            - {name: JOINED, value: "$(POD)/$(KEY)"}
          volumeMounts:
            - {name: settings, mountPath: /etc/furnished}
            - {name: settings, mountPath: /etc/furnished.conf, subPath: file.conf}
            - {name: all, mountPath: /tmp/all}
            - {name: scratch, mountPath: /tmp}
            - {name: data, mountPath: /var/lib/furnished}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: scratch, emptyDir: {}}
        - name: all
          projected:
            sources:
              - secret: {name: keys, items: [{key: other, path: deep/other}]}
              - downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}
`

func needPods(t *testing.T) *WithT {
	if err := pod.Unavailable(); err != nil {
		t.Skip(err)
	}
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	return g
}

func loadFolder(t *testing.T, files map[string]string) *subject.Subject {
	t.Helper()
	s, err := subject.Load(filepath.Join(filetest.Folder(t, files), "subject.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// started returns the session, and a function for what its first process has printed.
func started(t *testing.T, s *subject.Subject) (*session.Session, func() string, error) {
	t.Helper()
	opened, ctx, err := shared.Open(t.Context(), s, session.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := opened.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return opened, func() string { return string(opened.Group.Processes()[0].Output()) }, opened.Start(ctx, nil)
}

func TestAWorkloadFurnishesItsProcess(t *testing.T) {
	g := needPods(t)
	s := loadFolder(t, map[string]string{
		"objects.yaml": furnished,
		"subject.yaml": "version: 1\nmanifests: objects.yaml\nprocesses: [{name: main, workload: app, command: [sh, show.sh], env: {MODE: ours}, ready: none}]" + anyTenant,
		"show.sh": `echo "args $*"
echo "env $X_other $APP ${ABSENT-unset} $MEMORY $CPUS ${KUBECONFIG-unset} uid=$POD_UID"
echo "account $(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace /var/run/secrets/kubernetes.io/serviceaccount/token) $(uname -n)"
touch /tmp/mine /var/lib/furnished/mine && echo writable
while sleep 0.05; do echo "files $(cat /etc/furnished/file.conf) $(cat /etc/furnished.conf) $(cat /tmp/all/deep/other; head -n 1 /tmp/all/labels)" $(ls /etc/furnished); done`,
	})
	_, output, err := started(t, s)
	g.Expect(err).NotTo(HaveOccurred())
	core := shared.Cluster.Typed.CoreV1()
	object, err := core.Pods("furnished").Get(t.Context(), "app-0", metav1.GetOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(object.Status.Phase).To(Equal(corev1.PodRunning))
	g.Eventually(output).Should(HavePrefix("args debug ours $(LEVEL) $(UNKNOWN) app-0/s3\nenv s4 furnished unset 64 2 unset uid=" + string(object.UID) +
		"\naccount furnished[token] app-0\nwritable\nfiles first first s4app=\"furnished\" LEVEL MODE file.conf\n"))

	changed := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"file.conf": "second", "new": ""}}
	g.Expect(core.ConfigMaps("furnished").Update(t.Context(), changed, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
	object.Labels["app"] = "relabelled"
	g.Expect(core.Pods("furnished").Update(t.Context(), object, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
	g.Eventually(output).Should(ContainSubstring("files second first s4app=\"relabelled\" file.conf new\n"), "all but a subPath follow changes")

	g.Expect(pod.Notes(s)).To(ConsistOf("main ran without these parts of its StatefulSet: init container migrate, sidecar proxy, what volume data would hold"))
}

func TestASidecarSharesThePodObjectAndItsOwnArgumentsNameItsVariables(t *testing.T) {
	g := needPods(t)
	s := loadFolder(t, map[string]string{
		"objects.yaml": furnished,
		"subject.yaml": `version: 1
manifests: objects.yaml
processes:
  - {name: main, workload: app, command: [sh, idle.sh, "$$(POD)"], args: ["$$(LEVEL)", "$$(UNKNOWN)", "$$"], ready: none}
  - {name: sidecar, workload: app, container: proxy, command: [sh, idle.sh], ready: none}` + anyTenant,
		"idle.sh": `echo "$*"; exec sleep 600`,
	})
	_, output, err := started(t, s)
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(output).Should(Equal("app-0 debug $(UNKNOWN) $$\n"))
	g.Expect(pod.Notes(s)).NotTo(ContainElement(ContainSubstring("sidecar proxy")))
}

func TestAPodDoesNotStartWithoutItsSecret(t *testing.T) {
	s := loadFolder(t, map[string]string{
		"objects.yaml": strings.Replace(furnished, "metadata: {name: keys,", "metadata: {name: other-keys,", 1),
		"subject.yaml": "version: 1\nmanifests: objects.yaml\ntimeouts: {ready: 100ms}\nprocesses: [{name: main, workload: app, command: [sleep, 600]}]" + anyTenant,
	})
	NewWithT(t).Expect(failedPreflight(t, s)).To(MatchError(ContainSubstring("volume all: Secret furnished/keys does not exist")))
}

func TestAPodReachesThePortsThatItIsToldOfAndNoOtherListener(t *testing.T) {
	g := needPods(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	dir, err := os.MkdirTemp("/tmp", "socket")
	g.Expect(err).NotTo(HaveOccurred())
	defer os.RemoveAll(dir)
	socket, err := net.Listen("unix", filepath.Join(dir, "agent"))
	g.Expect(err).NotTo(HaveOccurred())
	defer socket.Close()

	opened, output, err := started(t, loadFolder(t, map[string]string{
		"subject.yaml": `version: 1
processes:
  - {name: main, pod: true, replicas: 2, command: [bash, main.sh, $(PORT_STUB)], ready: "http://127.0.0.1:8080/"}
  - {name: stub, helper: true, command: [python3, -m, http.server, -b, 127.0.0.1, $(PORT_STUB)], ready: "http://127.0.0.1:$(PORT_STUB)/"}` + anyTenant,
		"main.sh": fmt.Sprintf(`exec 2>/dev/null
until python3 -c "import urllib.request as r; r.urlopen('http://127.0.0.1:$1/')"; do sleep 0.05; done; echo helper
: </dev/tcp/$KUBERNETES_SERVICE_HOST/$KUBERNETES_SERVICE_PORT && echo proxy
: </dev/tcp/127.0.0.1/%d || echo no other port
: </dev/tcp/%s || echo no API server
test -e %s || echo no socket
python3 -c "import http.server as s; s.HTTPServer.server_bind = s.socketserver.TCPServer.server_bind; s.HTTPServer(('', 8080), s.SimpleHTTPRequestHandler).serve_forever()"`,
			other.Listener.Addr().(*net.TCPAddr).Port, strings.ReplaceAll(strings.Trim(strings.TrimPrefix(shared.Cluster.Config.Host, "https://"), "/"), ":", "/"), socket.Addr()),
	}))
	g.Expect(err).NotTo(HaveOccurred(), "both replicas must answer on their fixed port")
	g.Expect(opened.Group.Replicas("main")).To(HaveLen(2))
	g.Eventually(output).Should(Equal("helper\nproxy\nno other port\nno API server\nno socket\n"))
}

// podOf runs a script in the only container of a Deployment. fields are more of the container's.
func podOf(t *testing.T, fields, script string) *subject.Subject {
	return loadFolder(t, map[string]string{
		"objects.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {template: {spec: {
  volumes: [{name: data, emptyDir: {}}], containers: [{name: main, image: x, ` + fields + `}]}}}}`,
		"subject.yaml": "version: 1\nmanifests: objects.yaml\nprocesses: [{name: main, workload: app, command: [sh, main.sh], ready: none}]" + anyTenant,
		"main.sh":      script + "\necho end; exec sleep 600",
	})
}

func TestAPodFindsTheAPIServerByItsVariablesAndByName(t *testing.T) {
	g := needPods(t)
	_, output, err := started(t, podOf(t,
		`args: ["$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_SERVICE_PORT)", "$(API)"], env: [{name: API, value: "$(KUBERNETES_PORT_443_TCP_ADDR)"}]`,
		`exec 2>&1; python3 - "$@" kubernetes.default.svc kubernetes.default.svc.cluster.local:443 kubernetes.default <<END
import http.client, ssl, sys
account = "/var/run/secrets/kubernetes.io/serviceaccount/"
for host in sys.argv[1:]:
    server = http.client.HTTPSConnection(host, context=ssl.create_default_context(cafile=account + "ca.crt"))
    server.request("GET", "/api", headers={"Authorization": "Bearer " + open(account + "token").read()})
    print(server.getresponse().status)
END`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(output).Should(HaveSuffix("end\n"))
	g.Expect(output()).To(Equal(strings.Repeat("200\n", 5) + "end\n"))
}

func TestAPodThatDeclaresPort443KeepsIt(t *testing.T) {
	g := needPods(t)
	s := podOf(t, "ports: [{containerPort: 443}]", `python3 -c "import socket; socket.create_server(('', 443))"`)
	_, output, err := started(t, s)
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(output).Should(Equal("end\n"))
	g.Expect(pod.Notes(s)).To(ConsistOf(ContainSubstring("main has port 443 for itself")))
}

func TestOnlyAPodsVolumesSurviveARestart(t *testing.T) {
	g := needPods(t)
	opened, output, err := started(t, podOf(t, "volumeMounts: [{name: data, mountPath: /tmp/data}]",
		`for dir in /tmp /run /dev/shm $HOME /tmp/data; do test -e $dir/mark && echo $dir; touch $dir/mark; done`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(output).Should(Equal("end\n"))
	opened.Group.Restart("main")
	g.Eventually(output).Should(Equal("end\n/tmp/data\nend\n"))
}

func TestAPodMayRestartOnlyToLoadASecretOfItsOwn(t *testing.T) {
	const once = `import os, ssl, sys, urllib.request as r
account, mark = "/var/run/secrets/kubernetes.io/serviceaccount/", os.environ["KEPT"] + "/started"
if os.path.exists(mark):
    os.execv(sys.argv[2], sys.argv[2:])
open(mark, "w")
url = "https://{KUBERNETES_SERVICE_HOST}:{KUBERNETES_SERVICE_PORT}/api/v1/namespaces/default/".format(**os.environ) + sys.argv[1]
headers = {"Authorization": "Bearer " + open(account + "token").read(), "Content-Type": "application/json"}
r.urlopen(r.Request(url, b'{"metadata": {"name": "serving"}}', headers), context=ssl.create_default_context(cafile=account + "ca.crt"))`
	g, kept := needPods(t), map[string]string{"KEPT": "$(TMPDIR)"}
	writingFirst := func(resource string) *subject.Subject {
		s := specimenSubject(t, "per-namespace")
		s.Processes[0].Pod, s.Processes[0].Env = true, kept
		s.Processes[0].Command = append([]string{"python3", "-c", once, resource}, s.Processes[0].Command...)
		return s
	}
	profile, err := preflight.Run(t.Context(), shared.Host, writingFirst("secrets"))
	g.Expect(profile, err).To(HaveField("Notes", ContainElement(ContainSubstring("written its Secret serving"))))
	g.Expect(failedPreflight(t, writingFirst("configmaps"))).To(MatchError(ContainSubstring("exit status 0")))

	helped := specimenSubject(t, "per-namespace")
	helped.Processes = append(helped.Processes, subject.Process{
		Name: "stub", Pod: true, Helper: true, Env: kept, Command: []string{"python3", "-c", once, "secrets", "/bin/sleep", "600"},
	})
	g.Expect(failedPreflight(t, helped)).To(MatchError(ContainSubstring("stub exited")))
}

func TestLeaksShowInAPod(t *testing.T) {
	g, s := needPods(t), specimenSubject(t, "descriptor-per-cycle")
	s.Processes[0].Pod, s.Processes[0].Pprof = true, nil
	patience := s.Timeouts
	patience.Released = time.Second
	res := play(t, s, Options{Timeouts: patience, OnFailure: Stop}, "[{repeat: {times: 10, steps: [{join: team-a}, {expect: {served: team-a}}, {leave: team-a}, {expect: {released: team-a}}]}}]")
	g.Expect(res.Violations).To(ContainElement(HaveField("Check", check.FDLeak)))
	g.Expect(res.NotChecked).NotTo(HaveKey(check.GoroutineLeak), "its stacks are read without pprof")
}

func TestAnExitOverAnExpiredTokenIsACrashEvenIfTheLeaseWasLost(t *testing.T) {
	longtest.Mark(t)
	g := needPods(t)
	s := specimenSubject(t, "electing")
	// $(TOKEN) is the first one, for good.
	s.Processes[0].Pod = true
	s.Processes[0].Env = map[string]string{"KUBECONFIG": "$(TMPDIR)/cached"}
	s.Processes[0].Command = append([]string{"sh", "-c", `sed "s|tokenFile:.*|token: $(TOKEN)|" $(KUBECONFIG) >$KUBECONFIG; exec "$@"`, "-"}, s.Processes[0].Command...)
	res := play(t, s, Options{}, "[{join: team-a}, {expect: {served: team-a}}, {rotate: {process: all, overlap: 1ms}}, {expect: {served: team-a}}]")
	g.Expect(res.Verdict).To(Equal(result.Fail))
	g.Expect(res.Violations).To(ContainElement(And(HaveField("Check", check.Crash), HaveField("LikelyCause", ContainSubstring("token that has expired")))))
}
