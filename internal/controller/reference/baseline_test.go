package reference_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/controller/baseline"
)

// A baseline is fair only if it does all the work, and shares informers as its design allows.
func TestBaselinesDoTheSameWork(t *testing.T) {
	for name, watches := range map[string]int{baseline.ClientGo: 11, baseline.ControllerRuntime: 7} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.start("controller", "--baseline="+name)
			r.join(r.ns)
			r.giveAllWork()
			r.expectAllServed()
			r.Eventually(r.openWatches).Should(Equal(watches))
			r.Expect(r.goroutines()).To(ContainElement(ContainSubstring("(*Reflector)")))

			r.leave(r.ns)
			r.answers("poolmgr", "404")
			r.Eventually(r.openWatches).Should(BeZero())
			r.Eventually(r.goroutines).ShouldNot(ContainElement(ContainSubstring("client-go/tools/cache.")))

			r.join(r.ns)
			r.expectAllServed()
		})
	}
}
