package launch

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// probeOf returns the strictest probe that there is, of a server that answers in the process's place.
func probeOf(t *testing.T, answer http.HandlerFunc) (*corev1.Probe, *httptest.Server) {
	server := httptest.NewServer(answer)
	t.Cleanup(server.Close)
	get := &corev1.HTTPGetAction{Path: "/health", Port: intstr.FromInt(server.Listener.Addr().(*net.TCPAddr).Port)}
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: get}, PeriodSeconds: 1, TimeoutSeconds: 1, FailureThreshold: 1}, server
}

// inTurn answers with each status in turn, and then stays at the last.
func inTurn(asked *atomic.Int32, statuses ...int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(statuses[min(int(asked.Add(1)), len(statuses))-1])
	}
}

func idleIn(container corev1.Container) subject.Process {
	return subject.Process{Command: []string{"sleep", "600"}, Workload: &subject.Workload{Container: container}}
}

func exitsOf(p *Process) (exits []history.ProcessNews) {
	for _, news := range newsIn(p.options.Recorder) {
		if news.What == history.Exited {
			exits = append(exits, news)
		}
	}
	return exits
}

func TestReadinessIsAskedAsAKubeletAsks(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	probe, server := probeOf(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.UserAgent() != "kube-probe/1.34":
			w.WriteHeader(http.StatusBadRequest)
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/broken", http.StatusFound)
		case r.URL.Path == "/broken":
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	byURL := idleIn(corev1.Container{})
	byURL.Ready = &subject.Endpoint{URL: server.URL}
	for _, process := range []subject.Process{idleIn(corev1.Container{ReadinessProbe: probe}), byURL} {
		group, p := prepared(t, process)
		p.options.ProbeAgent = pod.ProbeAgent("v1.34.3")
		g.Expect(group.Start(t.Context())).To(Succeed())
	}

	send := func(change func(*corev1.HTTPGetAction)) error {
		changed := probe.DeepCopy()
		change(changed.HTTPGet)
		return pod.ProbesOf(idleIn(corev1.Container{ReadinessProbe: changed})).Readiness.Send(t.Context(), dialHost, "kube-probe/1.34")
	}
	g.Expect(send(func(get *corev1.HTTPGetAction) { get.Path = "/moved" })).To(MatchError("GET /moved: status 500"))
	g.Expect(send(func(get *corev1.HTTPGetAction) {
		get.HTTPHeaders = []corev1.HTTPHeader{{Name: "user-agent", Value: "own"}}
	})).To(MatchError("GET /health: status 400"))
}

func TestFailingALivenessProbeWithoutAnExcuseIsACrash(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var asked atomic.Int32
	// A failure while it starts does not count, and nor does one alone.
	probe, _ := probeOf(t, inTurn(&asked, 500, 500, 200, 500, 200, 500))
	probe.FailureThreshold = 2
	_, p := prepared(t, idleIn(corev1.Container{LivenessProbe: probe}))
	aborted := make(chan error, 1)
	p.options.Abort = func(cause error) { aborted <- cause }
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(aborted, patience).Should(Receive(MatchError(ErrExited)))
	g.Expect(asked.Load()).To(BeEquivalentTo(7))
	g.Expect(exitsOf(p)).To(ConsistOf(And(HaveField("FailedProbe", "liveness"), HaveField("Detail", "GET /health: status 500"), HaveField("Excuse", ""))))
	g.Expect(p.PIDs()).To(BeEmpty())
}

func TestASlowAnswerToALivenessProbeIsNoFailure(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var asked atomic.Int32
	probe, _ := probeOf(t, func(http.ResponseWriter, *http.Request) {
		if asked.Add(1) == 2 {
			time.Sleep(2 * time.Second) // That is twice the probe's timeout.
		}
	})
	_, p := prepared(t, idleIn(corev1.Container{LivenessProbe: probe}))
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(asked.Load, patience).Should(BeNumerically(">=", 3))
	g.Expect(exitsOf(p)).To(BeEmpty())
}

func TestAProbeThatAnExitCutsShortIsNoFailure(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var asked atomic.Int32
	leave := filepath.Join(t.TempDir(), "leave")
	probe, _ := probeOf(t, func(http.ResponseWriter, *http.Request) {
		if asked.Add(1) > 1 {
			_ = os.WriteFile(leave, nil, 0o600)
			panic(http.ErrAbortHandler)
		}
	})
	process := idleIn(corev1.Container{LivenessProbe: probe})
	process.Command = []string{"sh", "-c", `until [ -e "$0" ]; do sleep 0.05; done`, leave}
	_, p := prepared(t, process)
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(exitsOf, patience).WithArguments(p).Should(ConsistOf(And(HaveField("FailedProbe", ""), HaveField("Detail", "exit status 0"))))
}

func TestAStartupProbeComesBeforeTheOthers(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var askedOfStartup, askedOfOthers atomic.Int32
	startup, _ := probeOf(t, inTurn(&askedOfStartup, 503))
	other, _ := probeOf(t, inTurn(&askedOfOthers, 200))
	_, p := prepared(t, idleIn(corev1.Container{StartupProbe: startup, LivenessProbe: other, ReadinessProbe: other}))
	p.options.ReadyWithin = 2 * time.Second
	began := time.Now()
	g.Expect(p.Start()).To(Succeed())
	g.Eventually(exitsOf, patience).WithArguments(p).Should(ConsistOf(HaveField("FailedProbe", "startup")))
	g.Expect(time.Since(began)).To(BeNumerically(">=", p.options.ReadyWithin), "the ready timeout is longer than the probe's own")
	g.Expect(p.stop()).To(Succeed())
	g.Expect(askedOfOthers.Load()).To(BeZero())
}

func TestAProbeThatTheSubjectFilesArgumentsLeaveUnservedIsNotApplied(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	probe, _ := probeOf(t, nil)
	// No listener can have this port.
	probe.HTTPGet.Port = intstr.FromInt(0)
	start := func(args []string) *Process {
		process := idleIn(corev1.Container{LivenessProbe: probe})
		process.Args = args
		_, p := prepared(t, process)
		p.options.ReadyWithin = 0
		g.Expect(p.Start()).To(Succeed())
		return p
	}
	g.Eventually(exitsOf, patience).WithArguments(start(nil)).Should(ConsistOf(HaveField("FailedProbe", "liveness")))
	p := start([]string{})
	g.Eventually(p.options.Recorder.History, patience).Should(HaveField("Events", ContainElement(HaveField("Note", ContainSubstring("was not applied")))))
	g.Expect(exitsOf(p)).To(BeEmpty())
}

func TestAServiceSendsOnlyWhileTheReadinessProbePasses(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	var status atomic.Int32
	status.Store(http.StatusServiceUnavailable)
	probe, _ := probeOf(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) })
	_, p := prepared(t, idleIn(corev1.Container{ReadinessProbe: probe}))
	g.Expect(p.Start()).To(Succeed())
	g.Expect(p.InService(t.Context())).To(BeNil())
	status.Store(http.StatusOK)
	inService := p.InService(t.Context())
	g.Expect(inService).NotTo(BeNil())
	status.Store(http.StatusServiceUnavailable)
	g.Eventually(inService.Done(), patience).Should(BeClosed())
	g.Expect(p.InService(t.Context())).To(BeNil())

	_, unprobed := prepared(t, idleIn(corev1.Container{}))
	g.Expect(unprobed.InService(t.Context())).To(BeNil())
	g.Expect(unprobed.Start()).To(Succeed())
	g.Expect(unprobed.InService(t.Context())).NotTo(BeNil(), "it may need its own webhook before it can open a watch")
}
