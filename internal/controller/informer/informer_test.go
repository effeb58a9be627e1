package informer

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// These tests script the server, to cover minutes of silence on a fake clock.
// Package controller tests the informer against a real one.

// server hands each request to the test. A list never answers.
type server chan request

type request struct {
	metav1.ListOptions
	stream *watch.RaceFreeFakeWatcher
}

func (s server) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	s <- request{ListOptions: options}
	<-ctx.Done()
	return nil, ctx.Err()
}

func (s server) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	stream := watch.NewRaceFreeFake()
	context.AfterFunc(ctx, stream.Stop)
	s <- request{options, stream}
	return stream, nil
}

func object(name string, uid types.UID, version string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, UID: uid, ResourceVersion: version}}
}

func (r request) sendList(version string, objects ...runtime.Object) {
	for _, o := range objects {
		r.stream.Add(o)
	}
	end := object("", "", version)
	end.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
	r.stream.Action(watch.Bookmark, end)
	synctest.Wait()
}

func run(t *testing.T, test func(g *WithT, i *Informer, requests server)) {
	synctest.Test(t, func(t *testing.T) {
		requests := make(server, 1000)
		i := New(requests)
		go i.Run(t.Context(), slog.New(slog.DiscardHandler))
		test(NewWithT(t), i, requests)
	})
}

func TestABlackHoledWatchIsResumed(t *testing.T) {
	run(t, func(g *WithT, i *Informer, requests server) {
		first, start := <-requests, time.Now()
		first.sendList("5")
		g.Expect(i.Synced()).To(BeClosed())
		first.stream.Add(object("a", "1", "6"))
		second := <-requests
		g.Expect(time.Since(start)).To(BeNumerically("~", 63*time.Second, 9*time.Second))
		g.Expect(second.ResourceVersion).To(Equal("6"))
		g.Expect(second.SendInitialEvents).To(BeNil())
	})
}

func TestHungRequestsTimeOutWithGrowingPatience(t *testing.T) {
	run(t, func(g *WithT, i *Informer, requests server) {
		<-requests
		for _, patience := range []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second} {
			start := time.Now()
			<-requests
			g.Expect(time.Since(start)).To(BeNumerically("~", patience, time.Second))
		}
		g.Expect(i.Err()).To(MatchError(errSilent))
		g.Expect(i.Synced()).NotTo(BeClosed())
	})
}

func TestARelistReportsWhatWasMissed(t *testing.T) {
	run(t, func(g *WithT, i *Informer, requests server) {
		first := <-requests
		first.sendList("5", object("same", "1", "1"), object("changed", "2", "2"), object("gone", "3", "3"), object("reborn", "4", "4"))
		var changes []string
		uid := func(o metav1.Object) types.UID {
			if o == nil {
				return "none"
			}
			return o.GetUID()
		}
		stop := i.Listen(func(before, after metav1.Object) {
			changes = append(changes, fmt.Sprintf("%s>%s", uid(before), uid(after)))
		})
		g.Expect(changes).To(ConsistOf("none>1", "none>2", "none>3", "none>4"))

		changes = nil
		first.stream.Error(&apierrors.NewResourceExpired("compacted").ErrStatus)
		second := <-requests
		g.Expect(second.ResourceVersion).To(Equal(latestVersion))
		second.sendList("9", object("same", "1", "1"), object("changed", "2", "7"), object("reborn", "5", "8"))
		g.Expect(changes).To(ConsistOf("2>2", "3>none", "4>none", "none>5"))

		stop()
		second.stream.Delete(object("same", "1", "10"))
		synctest.Wait()
		g.Expect(changes).To(HaveLen(4))
		g.Expect(i.List()).To(HaveLen(2))
	})
}

func TestWatchesThatEndAtOnceBackOff(t *testing.T) {
	run(t, func(g *WithT, _ *Informer, requests server) {
		r, start := <-requests, time.Now()
		r.sendList("5")
		count := 0
		for ; time.Since(start) < time.Minute; count++ {
			r.stream.Stop()
			r = <-requests
		}
		g.Expect(count).To(BeNumerically("<", 30))
	})
}
