package reference_test

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/testkit"
)

// servedThenLeft runs a variant, which must serve a tenant's first stay like the fixed platform.
func servedThenLeft(t *testing.T, bug string) *rig {
	r := newRig(t)
	r.start("controller", "--bug="+bug, "--reaper-interval=20ms")
	r.join(r.ns)
	r.function("f", v1.NewDeploy)
	r.answers("f", "200")
	r.leave(r.ns)
	return r
}

func (r *rig) keepsAnswering(name, status string) {
	r.t.Helper()
	r.Consistently(r.call, 500*time.Millisecond).WithArguments(name).Should(HavePrefix(status))
}

func TestExecutorDedupIgnoresAReturningTenant(t *testing.T) {
	r := servedThenLeft(t, "executor-dedup")
	r.Eventually(r.openWatches).Should(BeZero())
	r.answers("f", "404")
	r.join(r.ns)
	r.answers("f", "503 the executor does not serve")
	r.keepsAnswering("f", "503")
	r.Expect(r.openWatches()).To(Equal(2), "only the router's")
}

func TestInformerLeakKeepsWatchesAndGoroutines(t *testing.T) {
	r := servedThenLeft(t, "informer-leak")
	r.Eventually(r.goroutines).ShouldNot(ContainElement(ContainSubstring("(*incarnation)")))
	r.Expect(r.openWatches()).To(BeNumerically(">", 0))
	r.Expect(r.goroutines()).To(ContainElement(ContainSubstring("(*Reflector)")))
}

func TestStaleRoutesKeepsRoutes(t *testing.T) {
	r := servedThenLeft(t, "stale-routes")
	r.Eventually(r.goroutines).ShouldNot(ContainElement(ContainSubstring("(*incarnation)")))
	r.keepsAnswering("f", "503")
}

func TestResolverStaleGivesAReturningTenantNoRoutes(t *testing.T) {
	r := servedThenLeft(t, "resolver-stale")
	r.Eventually(r.openWatches).Should(BeZero())
	r.answers("f", "404")
	r.join(r.ns)
	r.Eventually(r.openWatches).Should(Equal(6), "all but the router's triggers")
	r.keepsAnswering("f", "404")
}

func TestTrackOnlyKeepsServing(t *testing.T) {
	r := servedThenLeft(t, "track-only")
	r.function("late", v1.Container)
	r.answers("late", "200")
	r.keepsAnswering("f", "200")
}

func TestStaleFunctionCachePollsARemovedTenant(t *testing.T) {
	r := servedThenLeft(t, "stale-function-cache")
	r.Eventually(r.goroutines).ShouldNot(ContainElement(ContainSubstring("(*incarnation)")))
	r.Eventually(r.requests).Should(BeNumerically(">", r.requests()+3))
}

func TestOnlySerialDispatchLetsAnExecutorHoldUpTheRouter(t *testing.T) {
	for bug, status := range map[string]string{"": "503", "serial-dispatch": "404"} {
		t.Run("bug="+bug, func(t *testing.T) {
			r := newRig(t)
			r.wire.Set(testkit.Refuse("/deployments", http.StatusInternalServerError, ""))
			r.start("controller", "--bug="+bug)
			r.join(r.ns)
			r.route("f")
			r.Eventually(r.wire.Sent).WithArguments("/deployments").ShouldNot(BeZero())
			r.answers("f", status)
			r.keepsAnswering("f", status)
			r.wire.Set(nil)
			r.answers("f", "503")
		})
	}
}

func TestOnlyStuckFailedStaysDownAfterAnOutage(t *testing.T) {
	for bug, status := range map[string]string{"": "503", "stuck-failed": "404"} {
		t.Run("bug="+bug, func(t *testing.T) {
			r := newRig(t)
			admin := r.freeAddress()
			r.wire.Set(testkit.Refuse("/httptriggers", http.StatusInternalServerError, ""))
			r.start("controller", "--bug="+bug, "--components=router", "--sync-deadline=50ms", "--admin-listen="+admin)
			r.join(r.ns)
			r.route("f")
			r.Eventually(get).WithArguments("http://" + admin + "/tenants").Should(ContainSubstring(`"router":"Failed"`))
			r.wire.Set(nil)
			r.Eventually(r.openWatches).Should(Equal(2))
			r.answers("f", status)
			r.keepsAnswering("f", status)
		})
	}
}
