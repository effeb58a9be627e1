package proxy_test

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func (r *rig) listed(options metav1.ListOptions) (names []string, list metav1.ListMeta) {
	r.t.Helper()
	page, err := r.maps.List(r.ctx, options)
	r.Expect(err).NotTo(HaveOccurred())
	for _, item := range page.Items {
		names = append(names, item.Name)
	}
	return names, page.ListMeta
}

func TestOnlyAListThatWouldBePagedGetsShortPages(t *testing.T) {
	overEncodings(t, func(r *rig) {
		r.put("a", "b", "c")
		r.arm(scenario.Fault{PageSize: 2})
		whole, list := r.listed(metav1.ListOptions{})
		r.Expect(whole).To(HaveLen(3))
		_, cached := r.listed(metav1.ListOptions{ResourceVersion: "0", Limit: 500})
		r.Expect(list.Continue + cached.Continue).To(BeEmpty())
		r.awaitLife("armed")

		first, list := r.listed(metav1.ListOptions{Limit: 500})
		second, _ := r.listed(metav1.ListOptions{Limit: 500, Continue: list.Continue})
		r.Expect([][]string{first, second}).To(Equal([][]string{{"a", "b"}, {"c"}}))
	})
}

func TestAnOldViewShowsThePastUntilItCatchesUp(t *testing.T) {
	overEveryWire(t, func(r *rig) {
		r.put("old")
		_, then := r.listed(metav1.ListOptions{})
		revision, err := strconv.ParseUint(then.ResourceVersion, 10, 64)
		r.Expect(err).NotTo(HaveOccurred())
		r.remove("old")
		r.put("new")

		view := r.proxy.OpenOldView("f", scenario.Match{Process: subject}, revision)
		r.Expect(view.LastShown()).To(BeZero())
		behind, current := r.startInformer(subject), r.startInformer(witness)
		behind.await("add old")
		r.Expect(view.LastShown()).NotTo(BeZero())
		r.put("newer")
		current.await("add new", "add newer")
		live, _ := r.listed(metav1.ListOptions{})
		r.Expect(live).To(ConsistOf("new", "newer"), "a list that names no version may not be old")
		r.Expect(behind.heard()).To(ConsistOf("add old"))

		view.CatchUp(func(*history.Request) bool { return true })
		behind.await("add old", "delete old", "add new", "add newer")
		view.Close()
	})
}
