package trial

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/pprof"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func TestEachArmingMustFire(t *testing.T) {
	s := reloaderSubject(t, reloader{}.run, "quiet: 200ms", "quiet: 200ms, released: 1s")
	const steps = `[{fault: {name: outage, match: {namespace: team-a, verbs: [patch]}, status: 503, times: 1}}, {join: team-a},
  {expect: {served: team-a}}, {heal: outage}, {fault: {name: outage, match: {resource: nosuchthings}, status: 503}}, {expect: {served: team-a}}]`
	NewWithT(t).Expect(play(t, s, Options{}, steps)).To(verdict(result.Inconclusive, "must fire each time"))
}

func TestAnAbsenceThatCouldNotBeOtherwiseIsNoEvidence(t *testing.T) {
	g, s := NewWithT(t), reloaderSubject(t, reloader{}.run)
	absent := func(before, fields string) result.Scenario {
		return play(t, s, Options{}, "[{join: team-a}, "+before+"{expect: {absent: {apiVersion: v1, kind: Secret, "+fields+"}}}]")
	}
	for fields, errorLine := range map[string]string{
		"metadata: {namespace: taem-a}":                      `never been a namespace "taem-a"; did you mean "team-a"?`,
		"metadata: {namespace: team-a, lables: {a: b}}":      "no field metadata.lables",
		"metadata: {namespace: team-a}, spec: {replicas: 1}": "no field spec",
		"metadata: {namespace: team-a}, stringData: {a: b}":  "never stringData",
	} {
		g.Expect(absent("", fields)).To(And(verdict(result.Inconclusive, errorLine), verdict(result.Inconclusive, "steps.yaml:2")))
	}
	g.Expect(absent("", "metadata: {namespace: default, labels: {a: b}, finalizers: [a]}, data: {k: not base64}")).To(verdict(result.Pass, ""))
	g.Expect(absent("{delete: team-a}, ", "metadata: {namespace: team-a}, type: Opaque")).To(verdict(result.Pass, ""))
}

func TestAnEndpointThatIsNotTheProcesssOwnIsNoEvidence(t *testing.T) {
	if !observe.CanCountDescriptors() {
		t.Skip("this platform does not show who listens on a port")
	}
	stranger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metrics" {
			pprof.Index(w, r)
			return
		}
		_, _ = w.Write([]byte("up 1\n"))
	}))
	defer stranger.Close()
	g := NewWithT(t)
	for id, point := range map[string]func(*subject.Process){
		check.GoroutineLeak: func(p *subject.Process) { p.Pprof.URL = stranger.URL },
		check.MetricLeak:    func(p *subject.Process) { p.Metrics.URL = stranger.URL + "/metrics" },
	} {
		s := specimenSubject(t, "per-namespace")
		point(&s.Processes[0])
		g.Expect(play(t, s, Options{}, serveAndRelease)).To(And(
			verdict(result.Inconclusive, "another process: "+stranger.URL), HaveField("NotChecked", HaveKeyWithValue(id, ContainSubstring(stranger.URL)))))
	}
}

func TestMetricsWithoutAnySeriesAreNoEvidence(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenSubject(t, "per-namespace")
	g.Expect(play(t, s, Options{}, serveAndRelease)).To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.MetricLeak)))),
		"its only series are its members'")
	s = specimenSubject(t, "per-namespace")
	s.Processes[0].Metrics = s.Processes[0].Ready
	g.Expect(play(t, s, Options{}, serveAndRelease)).To(And(verdict(result.Inconclusive, "/readyz"), HaveField("NotChecked", HaveKey(check.MetricLeak))))
}

func TestClusterWideInformersLeaveWatchLeakUnchecked(t *testing.T) {
	g := NewWithT(t)
	g.Expect(play(t, specimenSubject(t, "cluster-wide"), Options{}, serveAndRelease).NotChecked).To(HaveKey(check.WatchLeak))
	g.Expect(play(t, specimenSubject(t, "per-namespace"), Options{}, serveAndRelease).NotChecked).NotTo(HaveKey(check.WatchLeak))
}

func TestAHelperMustStayUpAndIsOtherwiseLeftAlone(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenSubject(t, "per-namespace")
	// It watches former tenants, has no endpoints, and starts before the subject.
	self, _ := os.Executable()
	helper := subject.Process{Name: "backend", Helper: true, Command: []string{self, "specimen", "--variant=informer-outlives-tenant"}}
	signal := signalsItself(t, &helper)
	s.Processes, s.Tenant.Probes = append(s.Processes, helper), s.Tenant.Probes[1:]

	const steps = `[{join: team-a}, {expect: {served: team-a}}, {restart: all}, {leave: team-a}, {expect: {released: team-a}}]`
	res, err := shared.Run(t.Context(), s, parseSteps(t, steps), Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(res.Verdict).To(Equal(result.Pass), report.Describe(res))
	g.Expect(res.PartlyChecked).To(BeEmpty())
	g.Expect(res.NotChecked).NotTo(ContainElement(ContainSubstring("backend")))
	g.Expect(strings.Count(string(res.Output["backend"]), "tenant joined\" namespace=team-a")).To(BeNumerically("<=", 1), "restart: all spares it")

	g.Expect(play(t, s, Options{OnStep: func(text string) {
		if text == "leave team-a" {
			signal(syscall.SIGKILL)
		}
	}}, steps).Violations).To(ConsistOf(And(HaveField("Check", check.Crash), HaveField("Process", "backend"))))
}

func TestAProfileThatIsNeverThereIsNoPass(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "per-namespace")
	g.Expect(shared.Prepare(t.Context(), s)).Error().NotTo(HaveOccurred())
	s.Processes[0].Pprof.URL += "/elsewhere"
	s.Processes[0].Ready, s.Processes[0].ReadyAtOnce, s.Processes[0].Metrics = nil, true, nil
	s.Timeouts.Ready, s.Timeouts.Released = time.Second, time.Second
	g.Expect(play(t, s, Options{}, `[{join: team-a}]`)).To(verdict(result.Inconclusive, "/elsewhere/debug/pprof"))
}

func TestOnlyRunsOfTheSameStepsAreCompared(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenSubject(t, "per-namespace")
	g.Expect(play(t, s, Options{}, `[{join: team-a}, {fault: {name: idle, match: {resource: pods}, loseResponse: true}},
  {expect: {fired: idle, within: 1ms}}, {work: team-a}, {work: team-a}]`)).To(verdict(result.Inconclusive, "never fired"))
	g.Expect(play(t, s, Options{}, `[{join: [team-a, team-b]}, {expect: {served: [team-a, team-b]}}, {leave: team-b}, {expect: {released: team-b}},
  {fault: {name: lost, match: {verbs: [create]}, loseResponse: true, times: 1}}, {restart: all}, {work: team-a}, {expect: {fired: lost}}]`)).
		To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.StateDiverged)))), "only the baseline run is proved alive before its restart")
}

func TestAResultThatWentWithItsNamespaceIsNoEvidence(t *testing.T) {
	longtest.Mark(t)
	const steps = `[{join: team-a}, {expect: {served: team-a}}, {delete: team-a}, {expect: {released: team-a}}]`
	under := func(probe int) result.Scenario {
		s := specimenSubject(t, "per-namespace")
		s.Tenant.Probes = s.Tenant.Probes[probe : probe+1]
		return play(t, s, Options{}, steps)
	}
	g := NewWithT(t)
	g.Expect(under(0)).To(And(verdict(result.Pass, ""), HaveField("NotChecked", HaveKey(check.StaleOutput))), "a Secret")
	g.Expect(under(1)).To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.StaleOutput)))), "a route")
}

func TestACountThatVariesWithoutFaultsIsNotCompared(t *testing.T) {
	longtest.Mark(t)
	// The lives are those of the preflight, two baseline runs, the scenario, and more baseline runs.
	var lives atomic.Int32
	s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
		if life := lives.Add(1); life == 4 || life == 6 {
			var making sync.WaitGroup
			defer making.Wait()
			making.Go(func() {
				_, _ = poll.Until(ctx, poll.Never, func() (bool, error) {
					_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("team-a").Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "extra"}}, metav1.CreateOptions{})
					return err == nil, nil
				})
			})
		}
		return reloader{}.run(ctx, config)
	})
	g := NewWithT(t)
	g.Expect(play(t, s, Options{}, `[{fault: {name: lost, match: {verbs: [patch]}, loseResponse: true, times: 1}}, {join: team-a}, {expect: {served: team-a}}]`)).To(verdict(result.Pass, ""))
	g.Expect(lives.Load()).To(BeEquivalentTo(6), "three baseline runs agreed, and the fourth did not")
}
