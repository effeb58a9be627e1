package trial

import (
	"context"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func TestOnePokeIsOwedAResult(t *testing.T) {
	longtest.Mark(t)
	g := NewWithT(t)
	const steps = `[{join: team-a}, {expect: {served: team-a}}, {stop: manager}, {update: team-a}, {start: manager}, {expect: {done: team-a, within: 2s}}]`
	res := play(t, reloaderSubject(t, reloader{}.run), Options{}, steps)
	g.Expect(res).To(violates(check.NotServed), "it ignores the first value that it sees, and a second poke would hide that")
	g.Expect(res.Violations[0].Evidence).To(ConsistOf(ContainSubstring("after an update")))
	g.Expect(playBuiltin(t, reloaderSubject(t, reloader{}.run), "update-during-outage")).To(verdict(result.Pass, ""))
}

func TestAConflictIsReal(t *testing.T) {
	g := NewWithT(t)
	opened, ctx, err := shared.Open(t.Context(), reloaderSubject(t, reloader{}.run), session.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(opened.Close(t.Context())).To(Succeed()) }()
	g.Expect(opened.Namespaces.Create(ctx, "team-a")).To(Succeed())
	ref := objects.NamespaceRef("team-a")
	for range 2 {
		before, err := opened.Prober.Objects.Get(ctx, ref)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(opened.Prober.Objects.BumpVersion(ctx, ref)).Error().NotTo(HaveOccurred())
		after, err := opened.Prober.Objects.Get(ctx, ref)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(after.GetResourceVersion()).NotTo(Equal(before.GetResourceVersion()))
		after.SetResourceVersion(before.GetResourceVersion())
		after.SetManagedFields(before.GetManagedFields())
		g.Expect(after).To(Equal(before))
	}
}

// finalizesRoles is a reloader that also holds each tenant's ClusterRole, and learns of its deletion from an informer.
func finalizesRoles(ctx context.Context, config *rest.Config) error {
	client := kubernetes.NewForConfigOrDie(config)
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTweakListOptions(func(o *metav1.ListOptions) { o.LabelSelector = "tenant" }))
	see := func(obj any) {
		role := obj.(*rbacv1.ClusterRole).DeepCopy()
		if isGoing := role.DeletionTimestamp != nil; isGoing == (len(role.Finalizers) > 0) {
			if role.Finalizers = nil; !isGoing {
				role.Finalizers = []string{"example.com/hold"}
			}
			_, _ = client.RbacV1().ClusterRoles().Update(ctx, role, metav1.UpdateOptions{})
		}
	}
	if _, err := factory.Rbac().V1().ClusterRoles().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: see, UpdateFunc: func(_, obj any) { see(obj) }}); err != nil {
		return err
	}
	factory.StartWithContext(ctx)
	defer factory.Shutdown()
	return reloader{}.run(ctx, config)
}

func TestALeaveThatAFinalizerHoldsIsFinishedOnceTheSubjectCanSee(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), reloaderSubject(t, finalizesRoles)
	const held = `{join: team-a}, {expect: {served: team-a}},
{expect: {object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: team-a, finalizers: [example.com/hold]}}}}, `
	for _, unseen := range []string{`{gap: {match: {clusterWide: true}, steps: [{leave: team-a}]}}`, `{stop: all}, {delete: team-a}, {start: all}`} {
		res := play(t, s, Options{Generic: true}, "["+held+unseen+", {expect: {released: team-a}}]")
		g.Expect(res).To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.DeletionStuck)))))
	}
	s.Timeouts.Released = 5 * time.Second
	g.Expect(play(t, s, Options{Generic: true}, "["+held+`{stop: all}, {leave: team-a}, {join: team-a}]`)).To(verdict(result.Skipped, "team-a cannot go while"))
}

func TestASweepGoesThroughEachWrite(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "accounts")
	const steps = `[{fault: {name: f, %s each: write, status: 500, times: 1}}, {join: team-a}, {expect: {served: team-a}}]`
	g.Expect(play(t, s, Options{}, fmt.Sprintf(steps, ""))).To(And(verdict(result.Pass, ""),
		HaveField("Tried", HaveExactElements("create secrets from manager", "create serviceaccounts from manager",
			"create secrets from manager (number 2)", "create serviceaccounts from manager (number 2)"))))
	deletes := fmt.Sprintf(steps, "match: {verbs: [delete]},")
	g.Expect(play(t, s, Options{}, deletes)).To(verdict(result.Inconclusive, "never sends"))
	g.Expect(play(t, s, Options{Generic: true}, deletes)).To(And(verdict(result.Skipped, "never sends"), HaveField("Inapplicable", true)))
}

func TestAStepWithNothingToActOnIsNoPass(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenSubject(t, "per-namespace")
	for _, step := range []string{"{update: team-a}", "{damage: team-a}", "{withdraw: team-a}", "{expect: {done: team-a}}"} {
		g.Expect(play(t, s, Options{}, "[{join: team-a}, "+step+"]")).To(verdict(result.Inconclusive, "team-a has "), step)
	}
	g.Expect(play(t, s, Options{}, "[{depose: all}]")).To(verdict(result.Skipped, "no process leads"))
	g.Expect(playBuiltin(t, specimenSubject(t, "bare"), "damage-result")).To(verdict(result.Skipped, "restoredAfter"))
}

func TestAResultThatAStepRemovesIsNotLost(t *testing.T) {
	s := specimenSubject(t, "granting-probed")
	res := play(t, s, Options{}, `[{join: team-a}, {expect: {served: team-a}},
{remove: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: team-a}}}, {expect: {done: team-a}}, {expect: {kept: team-a}}]`)
	NewWithT(t).Expect(res).To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.ResultLost)))))
}

func TestAStuckDeletionHidesNoLeakInLaterCycles(t *testing.T) {
	longtest.Mark(t)
	s := specimenSubject(t, "finalizer-stranded-by-leave")
	s.Timeouts.Released = 2 * time.Second
	NewWithT(t).Expect(playBuiltin(t, s, "offboard-delete-churn")).To(And(
		violates(check.DeletionStuck), HaveField("CutShort", false), HaveField("NotChecked", Not(HaveKey(check.GoroutineLeak)))))
}

func TestAResultUnderAFixedNameMustStayToo(t *testing.T) {
	longtest.Mark(t)
	for variant, want := range map[string]OmegaMatcher{"cleaning": verdict(result.Pass, ""), "sweeps-before-sync": violates(check.ResultLost)} {
		s := specimenSubject(t, variant)
		p := &s.Tenant.Probes[0]
		p.Apply[0], p.Expect.Object = vars.ReplaceObject(p.Apply[0], vars.Name, "fixed"), vars.ReplaceObject(p.Expect.Object, vars.Name, "fixed")
		p.GoneAfterDelete = false
		NewWithT(t).Expect(play(t, s, Options{}, `[{join: team-a}, {expect: {served: team-a}},
{fault: {name: f, match: {resource: configmaps}, status: 500, for: 2s}}, {restart: all}, {expect: {fired: f}}, {expect: {kept: team-a, for: 3s}}]`)).To(want)
	}
}

func TestAResultMadeForAnEarlierNamesakeIsNotTheSuccessors(t *testing.T) {
	g, s := NewWithT(t), specimenSubject(t, "late-inputs")
	p := &s.Tenant.Probes[0]
	p.Apply[0], p.Expect.Object = vars.ReplaceObject(p.Apply[0], vars.Value, "same"), vars.ReplaceObject(p.Expect.Object, vars.Value, "same")
	res := play(t, s, Options{}, `[{join: team-a}, {namesake: team-a}, {expect: {done: team-a}},
{gap: {match: {verbs: [list, watch]}, steps: [{withdraw: team-a}, {namesake: team-a}]}}, {expect: {done: team-a}}, {expect: {kept: team-a, for: 1s}}]`)
	g.Expect(res).To(And(verdict(result.Pass, ""), HaveField("NotChecked", Not(HaveKey(check.ResultLost)))))
}
