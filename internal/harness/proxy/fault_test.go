package proxy_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func TestStatusHasItsReasonAndIsNotForwarded(t *testing.T) {
	overEncodings(t, func(r *rig) {
		for code, reason := range map[int]metav1.StatusReason{
			401: "Unauthorized", 403: "Forbidden", 404: "NotFound", 409: "Conflict", 410: "Expired", 422: "Invalid",
			429: "TooManyRequests", 500: "InternalError", 503: "ServiceUnavailable", 504: "Timeout",
		} {
			r.arm(scenario.Fault{Status: code})
			err := r.create(r.ctx, "a")
			r.Expect(apierrors.ReasonForError(err)).To(Equal(reason))
			r.Expect(err).To(MatchError(ContainSubstring(`fault "f"`)))
			r.Expect(r.responses()).To(ContainElement(history.Response{Status: code, Injected: true}))
		}
		r.Expect(r.stored()).To(BeEmpty())
	})
}

func TestClientRetriesByItselfAfterRetryAfter(t *testing.T) {
	overProtocols(t, func(r *rig) {
		r.arm(scenario.Fault{Status: 429, RetryAfter: 300 * time.Millisecond, Times: 1})
		start := time.Now()
		r.Expect(r.create(r.ctx, "a")).To(Succeed())
		r.Expect(time.Since(start)).To(BeNumerically(">=", time.Second), "Retry-After is rounded up")
		r.Expect(r.responses()).To(Equal([]history.Response{{Status: 429, Injected: true}, {Status: 201, Created: "a"}}))
	})
}

func TestDelayForwardsLate(t *testing.T) {
	overProtocols(t, func(r *rig) {
		r.arm(scenario.Fault{Delay: 300 * time.Millisecond, Times: 1})
		start := time.Now()
		r.Expect(r.create(r.ctx, "a")).To(Succeed())
		r.Expect(time.Since(start)).To(BeNumerically(">=", 300*time.Millisecond))
		r.Expect(r.life("f")).To(Equal("armed hit ended"))
	})
}

func TestUsedUpFaultLastsWhileItHoldsARequest(t *testing.T) {
	overProtocols(t, func(r *rig) {
		r.arm(scenario.Fault{Hang: true, Times: 1})
		held := r.createInBackground(r.ctx, "held")
		r.awaitLife("armed hit")
		r.Expect(r.create(r.ctx, "free")).To(Succeed())
		r.Expect(r.stored()).To(ConsistOf("free"))
		r.Expect(r.life("f")).To(Equal("armed hit"))
		r.proxy.Heal("f")
		r.Expect(<-held).To(Succeed())
		r.proxy.Heal("f")
		r.Expect(r.life("f")).To(Equal("armed hit ended"))
	})
}

func TestAHeldRequestTimesOutAsOnTheAPIServer(t *testing.T) {
	overProtocols(t, func(r *rig) {
		for _, fault := range []scenario.Fault{{Name: "hang", Hang: true, Times: 1}, {Name: "delay", Delay: time.Hour, Times: 1}} {
			r.arm(fault)
			// Unlike Timeout, this sets no deadline in the client.
			err := r.client(r.config(subject)).RESTClient().Post().Namespace(r.namespace).Resource("configmaps").
				Param("timeout", "50ms").Body(configMap("late")).Do(r.ctx).Error()
			r.Expect(err).To(MatchError(apierrors.IsTimeout, "IsTimeout"))
			r.Eventually(r.life).WithArguments(fault.Name).Should(Equal("armed hit ended"))
		}
		r.Expect(r.stored()).To(BeEmpty())
	})
}

func TestAbandonedRequestIsNeverForwarded(t *testing.T) {
	overProtocols(t, func(r *rig) {
		for _, fault := range []scenario.Fault{{Name: "hang", Hang: true, Times: 1}, {Name: "delay", Delay: time.Hour, Times: 1}} {
			r.arm(fault)
			ctx, leave := context.WithCancel(r.ctx)
			held := r.createInBackground(ctx, "a")
			r.Eventually(r.life).WithArguments(fault.Name).Should(Equal("armed hit"))
			leave()
			r.Expect(<-held).To(MatchError(context.Canceled))
			r.Eventually(r.life).WithArguments(fault.Name).Should(Equal("armed hit ended"))
		}
		r.proxy.Close()
		r.Expect(r.stored()).To(BeEmpty())
		r.Expect(r.responses()).To(BeEmpty())
	})
}

func TestLostResponseIsCommittedAndFails(t *testing.T) {
	overEncodings(t, func(r *rig) {
		// On a connection that has been used before, Go is the most willing to retry in silence.
		r.Expect(r.create(r.ctx, "a")).To(Succeed())
		r.arm(scenario.Fault{LoseResponse: true, Times: 1})
		r.Expect(r.get("a")).NotTo(Succeed())
		r.Expect(r.get("a")).To(Succeed())
		r.arm(scenario.Fault{LoseResponse: true, Times: 1})
		r.Expect(r.create(r.ctx, "b")).NotTo(Succeed())
		r.Expect(r.stored()).To(ConsistOf("a", "b"))
		r.Expect(r.responses()).To(Equal([]history.Response{
			{Status: 201, Created: "a"}, {Injected: true, Lost: 200}, {Status: 200}, {Injected: true, Lost: 201, Created: "b"},
		}))
	})
}

func TestKillComesBetweenCommitAndAnswer(t *testing.T) {
	t.Parallel()
	for _, w := range []wire{{}, {http1: true}} {
		killing, dead := make(chan string, 1), make(chan struct{})
		r := newRig(t, w, func(options *proxy.Options) {
			options.Kill = func(process string) {
				killing <- process
				select {
				case <-dead:
				case <-t.Context().Done():
				}
			}
		})
		r.arm(scenario.Fault{Kill: true, Times: 1}, "create")
		answer := r.createInBackground(r.ctx, "a")
		r.Eventually(killing).Should(Receive(Equal(subject)))
		r.Expect(r.stored()).To(ConsistOf("a"))
		r.Expect(answer).NotTo(Receive())
		r.Expect(r.life("f")).To(Equal("armed hit"))
		close(dead)
		r.Expect(<-answer).NotTo(Succeed())
		r.Expect(r.responses()).To(Equal([]history.Response{{Injected: true, Lost: 201, Created: "a"}}))
		r.Expect(r.life("f")).To(Equal("armed hit ended"))
	}
}

func TestAfterAndTimesCountOnlyMatches(t *testing.T) {
	overProtocols(t, func(r *rig) {
		r.arm(scenario.Fault{Status: 500, After: 2, Times: 2, Match: scenario.Match{Namespace: r.namespace}}, "create")
		other := r.client(r.config(witness)).ConfigMaps(r.namespace)
		for _, name := range numbered("m", 5) {
			r.Expect(other.Create(r.ctx, configMap(name), metav1.CreateOptions{DryRun: []string{"All"}})).Error().NotTo(HaveOccurred())
			r.listVersion(from(""))
			_ = r.create(r.ctx, name)
		}
		r.Expect(r.stored()).To(ConsistOf("m0", "m1", "m4"))
		r.Expect(r.life("f")).To(Equal("armed hit hit ended"))
	})
}

func TestForCountsFromTheFirstHit(t *testing.T) {
	overProtocols(t, func(r *rig) {
		const duration = 100 * time.Millisecond
		r.arm(scenario.Fault{Hang: true, For: duration})
		r.Consistently(r.life, 3*duration).WithArguments("f").Should(Equal("armed"))
		start := time.Now()
		r.Expect(r.create(r.ctx, "a")).To(Succeed())
		r.Expect(time.Since(start)).To(BeNumerically(">=", duration))
		r.Expect(r.life("f")).To(Equal("armed hit ended"))
	})
}

func TestArmingANameAgainEndsTheOldFault(t *testing.T) {
	overProtocols(t, func(r *rig) {
		closeGap := r.openGap()
		r.arm(scenario.Fault{Hang: true})
		closeGap()
		held := r.createInBackground(r.ctx, "a")
		r.awaitLife("armed ended armed hit")
		r.arm(scenario.Fault{Status: 503})
		r.Expect(<-held).To(Satisfy(apierrors.IsServiceUnavailable))
		r.Expect(r.life("f")).To(Equal("armed ended armed hit ended armed hit"))
		r.Expect(r.all()[0].Fault).To(Equal(&history.Fault{Name: "f", Phase: history.Armed, Effect: "gap", Namespace: r.namespace, Traits: scenario.GapTraits()}))
	})
}

func TestBadFaultsAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, wire{})
	for want, fault := range map[string]scenario.Fault{
		"exactly one known effect": {Watch: "wobble"},
		"needs exactly one":        {Hang: true, Status: 500},
		"between 400 and 599":      {Status: 200},
		"cannot be negative":       {Hang: true, Times: -1},
		"cannot be killed":         {Kill: true},
		`no process "nobody"`:      {Hang: true, Match: scenario.Match{Process: "nobody"}},
	} {
		r.Expect(r.proxy.Arm(fault)).To(MatchError(ContainSubstring(want)))
	}
	r.proxy.Close()
	r.Expect(r.proxy.Arm(scenario.Fault{Hang: true})).To(MatchError(ContainSubstring("closed")))
	r.Expect(r.all()).To(BeEmpty())
}

func TestEveryEffectCanBeArmed(t *testing.T) {
	r := newRig(t, wire{}, func(o *proxy.Options) {
		o.Kill, o.BumpVersion = func(string) {}, func(context.Context, *history.Request) bool { return true }
	})
	for _, effect := range scenario.Effects() {
		r.Expect(r.proxy.Arm(effect.Example)).To(Succeed(), effect.Key)
	}
}

func TestOnlyAFaultThatNamesAHelperHitsIt(t *testing.T) {
	r := newRig(t, wire{}, func(o *proxy.Options) { o.Helpers = []string{subject} })
	r.Expect(r.proxy.Arm(scenario.Fault{Name: "all", Status: 500})).To(Succeed())
	r.Expect(r.create(r.ctx, "a")).To(Succeed())
	r.Expect(r.proxy.Arm(scenario.Fault{Name: "named", Match: scenario.Match{Process: subject}, Status: 503})).To(Succeed())
	r.Expect(r.create(r.ctx, "b")).To(MatchError(ContainSubstring("named")))
}
