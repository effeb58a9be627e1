package trial

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

// impatience is for work that will never be done. A step that needs the subject's full time says so with within.
func impatience(s *subject.Subject) Options {
	patience := s.Timeouts
	patience.Served = 500 * time.Millisecond
	return Options{Timeouts: patience, OnFailure: Stop}
}

func TestASubjectThatServesNobodyDoesNotPassForIgnoringAnOutsider(t *testing.T) {
	var starts atomic.Int32
	s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
		if starts.Add(1) > 1 {
			<-ctx.Done()
		}
		return reloader{}.run(ctx, config)
	})
	NewWithT(t).Expect(play(t, s, impatience(s), `[{create: outsider}, {expect: {released: outsider}}]`)).To(verdict(result.Inconclusive, "does not serve"))
}

func TestASubjectThatWedgesAtALeaveDoesNotPassForIgnoringWork(t *testing.T) {
	g, s := NewWithT(t), reloaderSubject(t, reloader{wedges: true}.run)
	const wedge = `{join: team-a}, {expect: {served: team-a, within: 90s}}, {leave: team-a}, {expect: {released: team-a}}`
	g.Expect(play(t, s, impatience(s), "["+wedge+"]")).To(verdict(result.Inconclusive, "does not serve"))
	g.Expect(play(t, s, impatience(s), "["+wedge+", {restart: all}, {join: team-a}, {expect: {served: team-a, within: 90s}}]")).
		To(verdict(result.Inconclusive, "does not serve"), "a restart must not cover up for it")
}

// signalsItself starts the process through a shell that leaves its ID in a file, and returns a way to signal it.
func signalsItself(t *testing.T, process *subject.Process) func(syscall.Signal) {
	file := filepath.Join(t.TempDir(), "pid")
	process.Command = append([]string{"sh", "-c", `echo $$ >"$0"; exec "$@"`, file}, process.Command...)
	return func(signal syscall.Signal) {
		text, _ := os.ReadFile(file)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if err != nil || syscall.Kill(pid, signal) != nil {
			t.Errorf("cannot signal process %q", text)
		}
	}
}

func TestAFrozenProcessDoesNotPass(t *testing.T) {
	longtest.Mark(t)
	const steps = `[{join: [team-a, team-b]}, {expect: {served: [team-a, team-b], within: 90s}}, {leave: team-b},
  {expect: {served: team-a, within: 90s}}, {expect: {released: team-b, for: 500ms}}]`
	s := specimenSubject(t, "cluster-wide")
	// Nothing is asked of the process itself, so only its work can give it away.
	s.Processes[0].Pprof, s.Processes[0].Metrics, s.Tenant.Probes = nil, nil, s.Tenant.Probes[:1]
	signal := signalsItself(t, &s.Processes[0])
	g := NewWithT(t)
	g.Expect(play(t, s, Options{}, steps)).To(verdict(result.Pass, ""))

	options := impatience(s)
	options.OnStep = func(text string) {
		if text == "expect released team-b" {
			signal(syscall.SIGSTOP)
		}
	}
	g.Expect(play(t, s, options, steps)).To(violates(check.NotServed))
}

// accountant gives every namespace one ServiceAccount, and stops working once it has made that many.
func accountant(tiresAfter int) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		client, made := kubernetes.NewForConfigOrDie(config).CoreV1(), 0
		for made != tiresAfter && poll.Sleep(ctx, 20*time.Millisecond) == nil {
			namespaces, _ := client.Namespaces().List(ctx, metav1.ListOptions{LabelSelector: "example.com/known"})
			for _, namespace := range namespaces.Items {
				account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "account"}}
				if _, err := client.ServiceAccounts(namespace.Name).Create(ctx, account, metav1.CreateOptions{}); err == nil {
					made++
				}
			}
		}
		<-ctx.Done()
		return nil
	}
}

func TestAnOldResultDoesNotShowThatTheSubjectIsAlive(t *testing.T) {
	g := NewWithT(t)
	for tiresAfter, want := range map[int]result.Verdict{1: result.Inconclusive, -1: result.Pass} {
		s := reloaderSubject(t, accountant(tiresAfter))
		s.Tenant.Probes = []subject.Probe{{Name: "account", Expect: subject.Expectation{
			Object: map[string]any{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": map[string]any{"name": "account"}},
		}}}
		options := Options{}
		if want != result.Pass {
			options = impatience(s)
		}
		g.Expect(play(t, s, options, `[{join: team-a}, {expect: {served: team-a, within: 90s}}, {expect: {served: team-a}}]`)).To(verdict(want, ""))
	}
}

func TestAPollerOfADeletedTenantIsWaitedFor(t *testing.T) {
	longtest.Mark(t)
	const steps = `[{join: team-a}, {expect: {served: team-a}}, {delete: team-a}, {expect: {released: team-a}}]`
	g, slower := NewWithT(t), []string{"quiet: 200ms", "quiet: 2s, released: 3s"}
	g.Expect(play(t, reloaderSubject(t, reloader{keepsPolling: true}.run, slower...), Options{}, steps)).To(violates(check.TrafficAfterLeave))
	g.Expect(play(t, reloaderSubject(t, reloader{}.run, slower...), Options{}, steps)).
		To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.TrafficAfterLeave)))))
}

func TestSilenceBeforeAnyoneWasServedIsListenedForAgain(t *testing.T) {
	longtest.Mark(t)
	var deaf atomic.Bool
	s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
		return reloader{servesOutsider: true, asleep: &deaf}.run(ctx, config)
	}, "quiet: 200ms", "quiet: 2s")
	g := NewWithT(t)
	g.Expect(shared.Prepare(t.Context(), s)).Error().NotTo(HaveOccurred())
	deaf.Store(true)
	g.Expect(play(t, s, Options{}, `[{create: outsider}, {expect: {released: outsider}}]`)).To(violates(check.StaleOutput))
}

func TestPokesDoNotHideADroppedChange(t *testing.T) {
	longtest.Mark(t)
	g := NewWithT(t)
	under := func(r reloader) result.Scenario {
		return playBuiltin(t, reloaderSubject(t, r.run, "quiet: 200ms", "quiet: 200ms, served: 10s"), "write-outage")
	}
	g.Expect(under(reloader{tries: 5})).To(violates(check.NotServed))
	g.Expect(under(reloader{})).To(verdict(result.Pass, ""))
	g.Expect(under(reloader{marksOnSight: true})).To(verdict(result.Pass, ""), "a refused write that was no answer to a change is owed more pokes")
}

func TestWorkThatNeedsPokesMakesAFaultFire(t *testing.T) {
	NewWithT(t).Expect(play(t, reloaderSubject(t, reloader{}.run), Options{}, `[{join: team-a},
  {fault: {name: denied, match: {namespace: team-a, verbs: [patch]}, status: 403}}, {work: team-a}, {expect: {fired: denied}}]`)).
		To(verdict(result.Pass, ""))
}

func TestAnAbsenceIsWatchedFromWhenTheSubjectHearsAgain(t *testing.T) {
	longtest.Mark(t)
	const steps = `[{join: team-a}, {expect: {served: team-a}}, {gap: {match: {clusterWide: true}, steps: [{leave: team-a}]}},
  {apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: late, namespace: team-a, labels: {echo: input}}}},
  {expect: {absent: {apiVersion: v1, kind: Secret, metadata: {name: late-echo, namespace: team-a}}, for: 2s}}]`
	g := NewWithT(t)
	g.Expect(play(t, specimenSubject(t, "tombstone-ignored-cluster-wide"), Options{}, steps).Violations).To(ContainElement(HaveField("Check", check.Expectation)))
}

func TestProofsOfLifeDoNotHideALeakInAnotherProcess(t *testing.T) {
	longtest.Mark(t)
	s := specimenSubject(t, "goroutine-per-cycle")
	s.Processes = append(s.Processes, subject.Process{Name: "other", Command: []string{"sleep", "600"}, ReadyAtOnce: true})
	s.Timeouts.Released = 2 * time.Second
	NewWithT(t).Expect(play(t, s, Options{}, `[{repeat: {times: 5, steps: [{join: team-a}, {expect: {served: team-a}}, {leave: team-a},
  {expect: {released: team-a}}, {restart: other}]}}]`).Violations).To(ContainElement(HaveField("Check", check.GoroutineLeak)))
}

func TestWorkIsOfferedToAFormerTenantOnlyOnceTheCutWatchesAreBack(t *testing.T) {
	longtest.Mark(t)
	under := func(variant string) result.Scenario {
		s := specimenSubject(t, variant)
		// A route or a series that stayed would give the missed leave away sooner.
		s.Tenant.Probes, s.Processes[0].Metrics, s.Timeouts.Quiet = s.Tenant.Probes[:1], nil, time.Second
		return playBuiltin(t, s, "leave-during-gap")
	}
	g := NewWithT(t)
	g.Expect(under("tombstone-ignored-cluster-wide").Violations).To(ContainElement(HaveField("Message", ContainSubstring("team-a is still served"))))
	g.Expect(under("late-inputs")).To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.StaleOutput)))))
}

func TestABystanderGetsMoreWorkAfterAFaultThatFiresLate(t *testing.T) {
	under := func(givesUp bool) result.Scenario {
		chore := make(chan struct{}, 1)
		s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
			working, stop := context.WithCancel(ctx)
			var worker sync.WaitGroup
			worker.Go(func() { _ = reloader{}.run(working, config) })
			select {
			case <-chore:
			case <-ctx.Done():
			}
			// It stops first, so that no work can slip in between the hit and its effect.
			stop()
			worker.Wait()
			if ctx.Err() != nil {
				return nil
			}
			next := reloader{}
			if _, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("team-b").List(ctx, metav1.ListOptions{}); err != nil && givesUp {
				next.strands = "team-a"
			}
			return next.run(ctx, config)
		})
		options := Options{}
		if givesUp {
			options = impatience(s)
		}
		options.OnStep = func(text string) {
			if strings.HasPrefix(text, "expect fired") {
				chore <- struct{}{}
			}
		}
		// With for, the fault is spent by the end, so that no healing prompts the work.
		return play(t, s, options, `[{join: [team-a, team-b]}, {fault: {name: late, match: {namespace: team-b, resource: secrets}, status: 503, times: 1}},
  {expect: {served: team-a, within: 90s}}, {expect: {fired: late, for: 200ms}}]`)
	}
	g := NewWithT(t)
	g.Expect(under(true)).To(violates(check.NotServed))
	g.Expect(under(false)).To(verdict(result.Pass, ""))
}
