package proxy_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

const (
	expired = "ERROR Expired"
	ended   = "end of stream"
)

func streamingList(version string) metav1.ListOptions {
	return metav1.ListOptions{
		ResourceVersion: version, SendInitialEvents: new(true), AllowWatchBookmarks: true,
		ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	}
}

func from(version string) metav1.ListOptions { return metav1.ListOptions{ResourceVersion: version} }

func (r *rig) listVersion(options metav1.ListOptions) string {
	r.t.Helper()
	list, err := r.maps.List(r.ctx, options)
	r.Expect(err).NotTo(HaveOccurred())
	return list.ResourceVersion
}

func (r *rig) watch(options metav1.ListOptions) watch.Interface {
	r.t.Helper()
	w, err := r.maps.Watch(r.ctx, options)
	r.Expect(err).NotTo(HaveOccurred())
	r.t.Cleanup(w.Stop)
	return w
}

func (r *rig) listAndWatch() watch.Interface { return r.watch(from(r.listVersion(from("")))) }

// expectEvents returns the version of the last event.
func (r *rig) expectEvents(w watch.Interface, want ...string) (version string) {
	r.t.Helper()
	for _, next := range want {
		got := ended
		switch event := <-w.ResultChan(); object := event.Object.(type) {
		case *corev1.ConfigMap:
			got, version = strings.TrimSpace(string(event.Type)+" "+object.Name), object.ResourceVersion
		case *metav1.Status:
			got = string(event.Type) + " " + string(object.Reason)
		}
		r.Expect(r.ctx.Err()).NotTo(HaveOccurred())
		r.Expect(got).To(Equal(next))
	}
	return version
}

func TestExpiryOutlastsItsFaultUntilTheClientLists(t *testing.T) {
	exactly := func(version string) metav1.ListOptions {
		return metav1.ListOptions{ResourceVersion: version, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
	}
	for name, relist := range map[string]func(r *rig, old string) string{
		"latest":       func(r *rig, _ string) string { return r.listVersion(from("")) },
		"any":          func(r *rig, _ string) string { return r.listVersion(from("0")) },
		"not older":    func(r *rig, old string) string { return r.listVersion(from(old)) },
		"same version": func(r *rig, old string) string { return r.listVersion(exactly(old)) },
		"streaming":    func(r *rig, old string) string { return r.expectEvents(r.watch(streamingList(old)), "BOOKMARK") },
	} {
		t.Run(name, func(t *testing.T) {
			overEncodings(t, func(r *rig) {
				old := r.listVersion(from(""))
				w := r.watch(from(old))
				r.arm(scenario.Fault{Watch: scenario.WatchExpire}, "watch")
				r.expectEvents(w, expired, ended)
				r.Expect(r.life("f")).To(Equal("armed hit ended"))
				r.expectEvents(r.watch(from(old)), expired, ended)
				r.expectEvents(r.watch(from(old)), expired, ended)

				w = r.watch(from(relist(r, old)))
				r.put("a")
				r.expectEvents(w, "ADDED a")
			})
		})
	}
}

func TestExpirySparesLaterVersionsAndOtherProcesses(t *testing.T) {
	overEncodings(t, func(r *rig) {
		old := r.listVersion(from(""))
		r.openGap()()
		created, err := r.maps.Create(r.ctx, configMap("a"), metav1.CreateOptions{})
		r.Expect(err).NotTo(HaveOccurred())
		later, unversioned := r.watch(from(created.ResourceVersion)), r.watch(from(""))
		r.put("b")
		r.expectEvents(later, "ADDED b")
		r.expectEvents(unversioned, "ADDED a", "ADDED b")

		other, err := r.client(r.config(witness)).ConfigMaps(r.namespace).Watch(r.ctx, from(old))
		r.Expect(err).NotTo(HaveOccurred())
		defer other.Stop()
		r.expectEvents(other, "ADDED a")

		r.listVersion(from(""))
		r.expectEvents(r.watch(from(old)), expired)
	})
}

func TestCutWaitsForTheFirstWatchAndItsInitialEvents(t *testing.T) {
	overEncodings(t, func(r *rig) {
		r.put("a")
		r.arm(scenario.Fault{Watch: scenario.WatchExpire})
		r.Expect(r.life("f")).To(Equal("armed"))
		version := r.expectEvents(r.watch(streamingList("")), "ADDED a", "BOOKMARK", expired, ended)
		r.Expect(r.life("f")).To(Equal("armed hit ended"))
		r.expectEvents(r.watch(from(version)), expired)
	})
}

func TestCutOfAWatchFromNoVersionComesAfterItsInitialEvents(t *testing.T) {
	t.Parallel()
	// A busy API server may pause between initial events. This one sends them with its header.
	_, inFront := standIn(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for _, name := range []string{"a", "b"} {
			_, _ = fmt.Fprintf(w, `{"type":"ADDED","object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%q}}}`+"\n", name)
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	r := newRig(t, wire{}, inFront)
	r.arm(scenario.Fault{Watch: scenario.WatchEnd})
	r.expectEvents(r.watch(from("")), "ADDED a", "ADDED b", ended)
}

func TestGapNeverExpiresAnOpeningStreamingList(t *testing.T) {
	overEncodings(t, func(r *rig) {
		r.put("a")
		r.arm(scenario.Fault{Name: "stall", Watch: scenario.WatchStall})
		w := r.watch(streamingList(""))
		r.openGap()
		r.proxy.HealAll()
		r.expectEvents(w, "ADDED a", "BOOKMARK", expired)
	})
}

func TestCutActsOnceOnEveryOpenWatch(t *testing.T) {
	overProtocols(t, func(r *rig) {
		first, second := r.listAndWatch(), r.listAndWatch()
		r.arm(scenario.Fault{Watch: scenario.WatchEnd})
		r.expectEvents(first, ended)
		r.expectEvents(second, ended)
		third := r.listAndWatch()
		r.put("a")
		r.expectEvents(third, "ADDED a")
		r.Expect(r.life("f")).To(Equal("armed hit hit ended"))
	})
}

func TestCutWithTimesGoesOnToNewWatches(t *testing.T) {
	overProtocols(t, func(r *rig) {
		spared, open := r.listAndWatch(), r.listAndWatch()
		r.arm(scenario.Fault{Watch: scenario.WatchEnd, After: 1, Times: 2})
		r.expectEvents(open, ended)
		r.expectEvents(r.listAndWatch(), ended)
		last := r.listAndWatch()
		r.put("a")
		r.expectEvents(spared, "ADDED a")
		r.expectEvents(last, "ADDED a")
		r.Expect(r.life("f")).To(Equal("armed hit hit ended"))
	})
}

func TestEndIsCleanAndResetIsNot(t *testing.T) {
	overProtocols(t, func(r *rig) {
		large := configMap("large")
		large.Data = map[string]string{"text": strings.Repeat("line\n", 100_000)}
		r.Expect(r.direct.Create(r.ctx, large, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		read := func(effect scenario.WatchEffect) (string, error) {
			r.arm(scenario.Fault{Watch: effect})
			stream, err := r.client(r.config(subject)).RESTClient().Get().Namespace(r.namespace).Resource("configmaps").
				Param("watch", "1").Param("pretty", "true").Param("allowWatchBookmarks", "true").
				Param("sendInitialEvents", "true").Param("resourceVersionMatch", "NotOlderThan").Stream(r.ctx)
			r.Expect(err).NotTo(HaveOccurred())
			defer stream.Close()
			all, err := io.ReadAll(stream)
			return string(all), err
		}
		all, err := read(scenario.WatchEnd)
		r.Expect(err).NotTo(HaveOccurred())
		r.Expect(strings.SplitAfter(all, "\n")).To(HaveExactElements(MatchRegexp(`^\{"type":"ADDED".*\}\n$`), HavePrefix(`{"type":"BOOKMARK"`), BeEmpty()))
		_, err = read(scenario.WatchReset)
		r.Expect(err).To(MatchError(ContainSubstring(pick(r.http1, "unexpected EOF", "INTERNAL_ERROR"))))
	})
}

func TestStallWithholdsTheServersOwnEnd(t *testing.T) {
	overEncodings(t, func(r *rig) {
		brief := metav1.ListOptions{ResourceVersion: r.listVersion(from("")), TimeoutSeconds: new(int64(1))}
		r.put("a")
		r.startInformer(witness).await("add a")
		r.arm(scenario.Fault{Watch: scenario.WatchStall, Times: 2})
		withEvent := r.watch(brief)
		brief.LabelSelector = "matches=nothing"
		empty := r.watch(brief)
		brief.TimeoutSeconds = new(int64(2))
		r.expectEvents(r.watch(brief), ended)

		r.Expect(withEvent.ResultChan()).NotTo(Or(Receive(), BeClosed()))
		r.Expect(empty.ResultChan()).NotTo(Or(Receive(), BeClosed()))
		r.Expect(r.life("f")).To(Equal("armed hit hit"))
		r.proxy.Heal("f")
		r.expectEvents(withEvent, "ADDED a", ended)
		r.expectEvents(empty, ended)
	})
}

func TestHeldWatchIsClosedWhenItsCallerLeaves(t *testing.T) {
	for name, hold := range map[string]func(*rig){
		"delay": func(r *rig) { r.arm(scenario.Fault{Delay: time.Hour}) },
		"hang":  func(r *rig) { r.arm(scenario.Fault{Hang: true}) },
		"stall": func(r *rig) { r.arm(scenario.Fault{Watch: scenario.WatchStall}) },
		"gap":   func(r *rig) { r.openGap() },
	} {
		t.Run(name, func(t *testing.T) {
			overProtocols(t, func(r *rig) {
				earlier := r.listAndWatch()
				hold(r)
				r.put("a")
				ctx, leave := context.WithCancel(r.ctx)
				defer leave()
				go func() { _, _ = r.maps.Watch(ctx, from("")) }()
				life := pick(name == "stall" || name == "gap", "armed hit hit", "armed hit")
				r.awaitLife(life)
				r.Expect(r.openWatches()).To(Equal(2))
				leave()
				earlier.Stop()
				r.awaitNoOpenWatch()
				r.Expect(r.life("f")).To(Equal(life))
			})
		})
	}
}

func TestStatus410SparesStreamingLists(t *testing.T) {
	overProtocols(t, func(r *rig) {
		r.arm(scenario.Fault{Status: 410})
		version := r.expectEvents(r.watch(streamingList("")), "BOOKMARK")
		r.Expect(r.maps.Watch(r.ctx, from(version))).Error().To(MatchError(ContainSubstring("status 410")))
		r.Expect(r.life("f")).To(Equal("armed hit"))
	})
}
