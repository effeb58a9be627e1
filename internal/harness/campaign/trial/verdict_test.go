package trial

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const serveAndRelease = `[{join: team-a}, {expect: {served: team-a}}, {leave: team-a}, {expect: {released: team-a}}]`

func verdict(want result.Verdict, reason string) OmegaMatcher {
	return And(HaveField("Verdict", want), HaveField("Reason", ContainSubstring(reason)))
}

func violates(check string) OmegaMatcher {
	return And(HaveField("Verdict", result.Fail), HaveField("Violations", ConsistOf(HaveField("Check", check))))
}

func TestPokesAndAnAsymmetricLeavePassAndLeaveACleanCluster(t *testing.T) {
	g := NewWithT(t)
	res := play(t, reloaderSubject(t, reloader{}.run), Options{}, `[
  {join: team-a}, {expect: {served: team-a}}, {leave: team-a}, {expect: {released: team-a}},
  {expect: {object: {apiVersion: v1, kind: Namespace, metadata: {name: team-a, labels: {example.com/known: "true"}}}}},
  {join: team-a}]`)
	g.Expect(res).To(verdict(result.Pass, ""))
	g.Expect(res.NotChecked).To(And(HaveKey(check.GoroutineLeak), HaveKey(check.FDLeak), HaveKey(check.MetricLeak)))

	client := shared.Cluster.Typed
	_, err := client.CoreV1().Namespaces().Get(t.Context(), "team-a", metav1.GetOptions{})
	g.Expect(err).To(MatchError(ContainSubstring("not found")))
	g.Expect(client.RbacV1().ClusterRoles().List(t.Context(), metav1.ListOptions{LabelSelector: "tenant"})).To(HaveField("Items", BeEmpty()))
}

func TestMissingEvidenceIsNoPass(t *testing.T) {
	g, s := NewWithT(t), reloaderSubject(t, reloader{}.run)
	const unfired = `[{fault: {name: idle, match: {resource: pods}, status: 500}}, {join: team-a}]`
	g.Expect(play(t, s, Options{}, unfired)).To(verdict(result.Inconclusive, `fault "idle" never fired`))
	g.Expect(play(t, s, Options{Generic: true}, unfired)).To(verdict(result.Skipped, "never sends the traffic"))
	g.Expect(play(t, s, Options{}, `[{apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}}]`)).
		To(verdict(result.Inconclusive, "steps.yaml:2"))
}

func TestTheSettlingJudgesWhatNoStepExpected(t *testing.T) {
	s := reloaderSubject(t, reloader{}.run, "  leave:\n    delete: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $(NAMESPACE)}}]",
		"  leave: {labels: [example.com/known]}", "quiet: 200ms", "quiet: 2s, released: 1s")
	// The subject file now leaves in a way that the controller does not notice.
	res := play(t, s, Options{}, `[{join: team-a}, {leave: team-a}]`)
	NewWithT(t).Expect(res.Violations).To(ContainElement(And(HaveField("Check", BeElementOf(check.StaleOutput, check.TrafficAfterLeave)), HaveField("Step", 3))))
}

func TestAScenariosOwnExpectationCanFailAndBeWaived(t *testing.T) {
	g, s := NewWithT(t), reloaderSubject(t, reloader{}.run)
	const steps = `[{join: team-a},
  {apply: {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: team-a}, data: {k: aHVzaA==}}},
  {expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: team-a}, data: {k: b3RoZXI=}}, within: 10ms}}]`
	res := play(t, s, Options{}, steps)
	g.Expect(res).To(violates(check.Expectation))
	g.Expect(res.Violations[0].Evidence).To(ConsistOf("wanted Secret s, saw another value in data.k"))

	s.Waivers = []subject.Waiver{{Check: check.Expectation, Reason: "known"}}
	g.Expect(play(t, s, Options{}, steps)).To(And(verdict(result.Pass, ""), HaveField("Waived", ConsistOf(HaveField("Waiver", "known")))))
}

func TestAnExclusiveSubjectWaitsForItsOtherCopy(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	g := NewWithT(t)
	var starts atomic.Int32
	s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
		starts.Add(1)
		return reloader{}.run(ctx, config)
	}, "name: reloader", "name: reloader\nexclusive: true")
	g.Expect(shared.Prepare(t.Context(), s)).Error().NotTo(HaveOccurred())

	otherCopy, _, err := shared.Open(t.Context(), s, session.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	g.Expect(shared.Run(ctx, s, parseSteps(t, serveAndRelease), Options{})).Error().To(MatchError(context.DeadlineExceeded))
	g.Expect(starts.Load()).To(BeEquivalentTo(1), "only the preflight may have started it")
	g.Expect(otherCopy.Close(t.Context())).To(Succeed())
	g.Expect(play(t, s, Options{}, serveAndRelease)).To(verdict(result.Pass, ""))
}

func TestStepsThatStopShortAreStillHealedSettledAndJudged(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "informer-outlives-tenant")
	s.Timeouts.Released = time.Second
	for _, last := range []string{
		`{apply: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}}`,
		`{fault: {name: idle, match: {resource: pods}, status: 500}}, {expect: {fired: idle, within: 1ms}}`,
	} {
		g.Expect(play(t, s, Options{Generic: true, Learned: true}, `[{join: team-a}, {expect: {served: team-a}}, {leave: team-a}, `+last+`]`)).
			To(And(HaveField("CutShort", true), HaveField("Violations", ContainElement(HaveField("Check", check.WatchLeak)))))
	}
}
