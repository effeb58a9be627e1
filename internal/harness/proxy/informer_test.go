package proxy_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// informer is a real client-go informer that notes what it hears, such as "add a" or "tombstone a".
type informer struct {
	cache.SharedIndexInformer
	rig    *rig
	mu     sync.Mutex
	notes  []string
	errors []error
}

type listWatch struct {
	*cache.ListWatch
	streaming bool
}

func (lw listWatch) IsWatchListSemanticsUnSupported() bool { return !lw.streaming }

func (r *rig) startInformer(process string) *informer {
	source := cache.NewListWatchFromClient(r.client(r.config(process)).RESTClient(), "configmaps", r.namespace, fields.Everything())
	i := &informer{rig: r, SharedIndexInformer: cache.NewSharedIndexInformer(listWatch{source, r.streaming}, &corev1.ConfigMap{}, 0, nil)}
	r.Expect(i.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { i.note("add", object) },
		DeleteFunc: func(object any) {
			if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
				i.note("tombstone", tombstone.Obj)
			} else {
				i.note("delete", object)
			}
		},
	})).Error().NotTo(HaveOccurred())
	r.Expect(i.SetWatchErrorHandler(func(_ *cache.Reflector, err error) {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.errors = append(i.errors, err)
	})).To(Succeed())

	ctx, stop := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	running.Go(func() { i.RunWithContext(ctx) })
	r.t.Cleanup(func() { stop(); running.Wait() })
	return i
}

// watchingInformer has heard "add a" on its watch. client-go relists after a short watch that brought nothing.
func (r *rig) watchingInformer() *informer {
	i := r.startInformer(subject)
	r.Eventually(i.HasSynced).Should(BeTrue())
	r.put("a")
	i.await("add a")
	r.Expect(r.requests()[0].StreamingList).To(Equal(r.streaming))
	return i
}

func (i *informer) note(what string, object any) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.notes = append(i.notes, what+" "+object.(*corev1.ConfigMap).Name)
}

func (i *informer) heard() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.notes)
}

func (i *informer) failures() []error {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.errors)
}

func (i *informer) await(notes ...string) {
	i.rig.t.Helper()
	i.rig.Eventually(i.heard).Should(ConsistOf(notes))
}

func TestInformerResumesAfterCleanEnd(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		i := r.watchingInformer()
		r.arm(scenario.Fault{Watch: scenario.WatchEnd})
		r.remove("a")
		i.await("add a", "delete a")
		r.Expect(r.life("f")).To(Equal("armed hit ended"))
		r.Expect(r.requests()).To(HaveLen(pick(r.streaming, 2, 3)))
		r.Expect(r.lists()).To(Equal(1))
	})
}

func TestInformerRelistsAfterResetOnlyOverHTTP2(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		i := r.watchingInformer()
		r.arm(scenario.Fault{Watch: scenario.WatchReset})
		r.put("b")
		i.await("add a", "add b")
		r.Expect(len(r.requests())).To(BeNumerically(">", pick(r.streaming, 1, 2)))
		r.Expect(r.lists()).To(Equal(pick(r.http1, 1, 2)))
	})
}

func TestInformerRelistsOnceAfterExpiry(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		i := r.watchingInformer()
		r.arm(scenario.Fault{Watch: scenario.WatchExpire})
		r.Eventually(func() bool { return r.lists() == 2 && r.openWatches() == 1 }).Should(BeTrue())
		r.put("b")
		i.await("add a", "add b")
		r.Expect(r.lists()).To(Equal(2))
		// It understood the 410: had it not, it would have tried to resume and been refused.
		r.Expect(r.responses()).To(HaveEach(history.Response{Status: 200}))
	})
}

func TestInformerMissesNothingInAStall(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		i := r.watchingInformer()
		r.arm(scenario.Fault{Watch: scenario.WatchStall})
		r.put("b")
		r.remove("a")
		r.put("c")
		r.Eventually(r.startInformer(witness).heard).Should(ContainElement("add c"))
		r.Expect(i.heard()).To(Equal([]string{"add a"}))
		r.proxy.Heal("f")
		i.await("add a", "add b", "delete a", "add c")
		r.Expect(r.lists()).To(Equal(1))
	})
}

func TestEachEventLagsFromItsOwnArrival(t *testing.T) {
	over(t, func(r *rig) {
		const lag, events = time.Second, 70
		i := r.watchingInformer()
		r.arm(scenario.Fault{Lag: lag})
		sent := time.Now()
		r.put("b")
		i.await("add a", "add b")
		r.Expect(time.Since(sent)).To(BeNumerically(">=", lag))
		// If the lags added up, these would outlast any wait.
		for n := range events {
			r.put(fmt.Sprint("c", n))
		}
		r.Eventually(i.heard).Should(HaveLen(events + 2))
		r.Expect(r.lists()).To(Equal(1))
	}, wire{}, wire{protobuf: true, streaming: true})
}

func TestHealingALagDeliversWhatWaits(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		i := r.watchingInformer()
		r.arm(scenario.Fault{Lag: time.Hour})
		r.put("b")
		r.remove("a")
		r.Eventually(r.startInformer(witness).heard).Should(ContainElement("add b"))
		r.Expect(i.heard()).To(Equal([]string{"add a"}))
		r.proxy.Heal("f")
		i.await("add a", "add b", "delete a")
	})
}

// It takes client-go 45 s to give up on a ping. Over HTTP/1.1 there is none.
func TestInformerLeavesABlackHoleWhenItsPingTimesOut(t *testing.T) {
	over(t, func(r *rig) {
		i := r.watchingInformer()
		r.arm(scenario.Fault{Watch: scenario.WatchBlackHole})
		r.awaitLife("armed hit ended")
		r.remove("a")
		r.put("b")
		r.Eventually(r.startInformer(witness).heard).Should(ContainElement("add b"))
		r.Expect(i.heard()).To(Equal([]string{"add a"}))
		dials := r.dials.Load()
		i.await("add a", "tombstone a", "add b")
		r.Expect(r.dials.Load()).To(Equal(dials + 1))
	}, wire{}, wire{protobuf: true, streaming: true})
}

func TestInformerGetsATombstoneAfterAGap(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		i := r.watchingInformer()
		closeGap := r.openGap()
		r.Expect(r.get("a")).To(Succeed())
		r.remove("a")
		r.Expect(r.create(r.ctx, "b")).To(Succeed())
		r.Eventually(r.startInformer(witness).heard).Should(ContainElement("add b"))
		r.Expect(i.heard()).To(Equal([]string{"add a"}))
		closeGap()
		i.await("add a", "tombstone a", "add b")
		r.Expect(r.life("f")).To(Equal("armed hit ended"))
		r.Expect(r.lists()).To(Equal(2))
	})
}

func TestInformerThatReconnectsInsideAGapStillGetsATombstone(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		i := r.watchingInformer()
		r.openGap()
		r.remove("a")
		r.put("b")
		r.Eventually(r.startInformer(witness).heard).Should(ContainElement("add b"))
		r.arm(scenario.Fault{Name: "end", Watch: scenario.WatchEnd})
		r.awaitLife("armed hit hit")
		r.proxy.HealAll()
		i.await("add a", "tombstone a", "add b")
		r.Expect(r.responses()).To(ContainElement(history.Response{Status: 200, Injected: true}))
	})
}

func TestInformerWaitsOutWhatHoldsItsList(t *testing.T) {
	for name, hold := range map[string]func(*rig){
		"hang":  func(r *rig) { r.arm(scenario.Fault{Hang: true}, "list") },
		"delay": func(r *rig) { r.arm(scenario.Fault{Delay: time.Hour}, "list") },
		"gap":   func(r *rig) { r.openGap() },
	} {
		t.Run(name, func(t *testing.T) {
			overEveryWire(t, func(r *rig) {
				r.put("a")
				hold(r)
				i := r.startInformer(subject)
				r.awaitLife("armed hit")
				r.startInformer(witness).await("add a")
				r.Expect(i.HasSynced()).To(BeFalse())
				r.proxy.Heal("f")
				i.await("add a")
				r.put("b")
				i.await("add a", "add b")
				r.Expect(r.lists()).To(Equal(1))
			})
		})
	}
}

func TestInformerRecoversFromErrors(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		r.put("a")
		// The first error vanishes in a streaming informer's fallback to a plain list.
		r.arm(scenario.Fault{Status: 500, Times: pick(r.streaming, 2, 1)}, "list")
		i := r.startInformer(subject)
		i.await("add a")
		r.Expect(i.failures()).To(ConsistOf(Satisfy(apierrors.IsInternalError)))
	})
}

func TestInformerRecoversFromALostList(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		r.put("a")
		r.arm(scenario.Fault{LoseResponse: true, Times: 1}, "list")
		r.startInformer(subject).await("add a")
		r.Expect(r.responses()[0]).To(Equal(history.Response{Injected: true, Lost: 200}))
		r.Expect(r.lists()).To(Equal(2))
	})
}
