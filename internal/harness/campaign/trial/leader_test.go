package trial

import (
	"context"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/applyconfigurations/coordination/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func passesWithNote(note string) OmegaMatcher {
	return And(verdict(result.Pass, ""), HaveField("Notes", ContainElement(ContainSubstring(note))))
}

func TestAKilledLeadersLeaseIsFreed(t *testing.T) {
	longtest.Mark(t)
	for _, variant := range []string{"electing", "electing-pair"} {
		g := NewWithT(t)
		res, err := shared.Run(t.Context(), specimenSubject(t, variant), parseSteps(t, `[{join: [team-a, team-b]}, {expect: {served: [team-a, team-b]}},
  {fault: {name: blind, match: {resource: namespaces, verbs: [watch]}, watch: stall}}, {leave: team-a}, {restart: all}, {heal: blind},
  {expect: {released: team-a}}, {expect: {served: team-b}}]`), Options{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(res.Verdict).To(Equal(result.Pass), report.Describe(res))
		var holders []string
		for _, e := range res.History.Events {
			if e.Lease != nil {
				holders = append(holders, e.Lease.Holder)
			}
		}
		g.Expect(slices.Compact(holders)).To(HaveExactElements(Not(BeEmpty()), "", Not(BeEmpty())), "its successor finds the Lease free")
	}
}

func TestALeaderMayExitWhenItLosesItsLease(t *testing.T) {
	longtest.Mark(t)
	const steps = `[{join: team-a}, {expect: {served: team-a}}, {fault: {name: cut, match: {resource: leases}, status: 500}},
  {expect: {http: {url: "http://127.0.0.1:$(PORT_HTTP)/readyz", status: 503}, within: 1m}}, {heal: cut}, {expect: {served: team-a}}]`
	NewWithT(t).Expect(play(t, specimenSubject(t, "electing"), Options{}, steps)).To(passesWithNote("it had lost the Lease default/echo"))
}

func TestASubjectMayFailFastAtStart(t *testing.T) {
	const steps = `[{fault: {name: lost, match: {clusterWide: true, verbs: [list]}, status: 500, times: 2}}, {restart: manager},
  {expect: {fired: lost}}, {join: team-a}]`
	NewWithT(t).Expect(play(t, specimenSubject(t, "failing-fast"), Options{}, steps)).To(passesWithNote("before it was ready"))
}

func TestAHeldCallMayHoldTheOnlyWorker(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenSubject(t, "one-worker")
	g.Expect(playBuiltin(t, s, "bystander-hanging")).To(passesWithNote("held list secrets in team-a"))
	g.Expect(play(t, s, Options{}, `[{fault: {name: held, match: {namespace: team-a}, hang: true}}, {join: team-a}, {work: team-a},
  {expect: {fired: held}}, {join: team-b}, {expect: {served: team-b, within: 1s}}]`)).To(violates(check.BystanderBlocked), "one's own scenario means what it says")
}

func TestReplicasThatShareAnIdentityAreRefused(t *testing.T) {
	s := reloaderSubject(t, func(ctx context.Context, config *rest.Config) error {
		lease := coordination.Lease("lock", "default").WithSpec(coordination.LeaseSpec().WithHolderIdentity("same"))
		if _, err := kubernetes.NewForConfigOrDie(config).CoordinationV1().Leases("default").Apply(ctx, lease, metav1.ApplyOptions{FieldManager: "test"}); err != nil {
			return err
		}
		return reloader{}.run(ctx, config)
	}, "ready: none", "ready: none, replicas: 2")
	NewWithT(t).Expect(failedPreflight(t, s)).To(MatchError(ContainSubstring(`hold one Lease as "same"`)))
}
