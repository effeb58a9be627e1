package reference_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/testkit"
)

var executorTypes = []v1.ExecutorType{v1.PoolManager, v1.NewDeploy, v1.Container}

func (r *rig) deployments() []appsv1.Deployment {
	var list appsv1.DeploymentList
	r.Expect(r.admin.List(r.t.Context(), &list, client.InNamespace(r.ns))).To(Succeed())
	return list.Items
}

func (r *rig) services() []corev1.Service {
	var list corev1.ServiceList
	r.Expect(r.admin.List(r.t.Context(), &list, client.InNamespace(r.ns))).To(Succeed())
	return list.Items
}

func (r *rig) build(name string) v1.PackageStatus {
	var pkg v1.Package
	r.Expect(r.admin.Get(r.t.Context(), client.ObjectKey{Namespace: r.ns, Name: name}, &pkg)).To(Succeed())
	return pkg.Status
}

// giveAllWork and expectAllServed cover every part.
func (r *rig) giveAllWork() {
	for _, executor := range executorTypes {
		r.function(string(executor), executor)
	}
	r.create(
		&v1.Environment{ObjectMeta: r.meta("build"), Spec: v1.EnvironmentSpec{Image: "first", BuilderImage: "builder"}},
		&v1.Package{ObjectMeta: r.meta("build"), Spec: v1.PackageSpec{Environment: "build", Source: "hello"}},
	)
}

func (r *rig) expectAllServed() {
	r.t.Helper()
	r.answers("poolmgr", "200 namespace="+r.ns+" pod=pool-.* image=first function=poolmgr")
	r.answers("newdeploy", "200 namespace="+r.ns+" pod=newdeploy-.* image=first function=newdeploy")
	r.answers("container", "200 namespace="+r.ns+" pod=container-.* image=first")
	r.Eventually(r.build).WithArguments("build").Should(HaveField("BuildStatus", v1.BuildSucceeded))
}

func TestAFunctionFollowsItsImageAndTakesItsObjectsWithIt(t *testing.T) {
	for _, executor := range executorTypes {
		t.Run(string(executor), func(t *testing.T) {
			r := newRig(t)
			r.start("controller")
			r.join(r.ns)
			name := "9.long" + strings.Repeat("x", 100)
			r.function(name, executor)
			r.answers(name, "200 .* image=first")

			function, environment := &v1.Function{ObjectMeta: r.meta(name)}, &v1.Environment{ObjectMeta: r.meta(name)}
			if executor == v1.Container {
				r.patch(function, `{"spec":{"image":"second"}}`)
			} else {
				r.patch(environment, `{"spec":{"image":"second"}}`)
			}
			r.answers(name, "200 .* image=second")
			r.Eventually(r.pods).WithArguments(string(executor)).Should(HaveLen(1))

			r.Expect(r.admin.Delete(t.Context(), function)).To(Succeed())
			r.answers(name, "503 function .* does not exist")
			r.Eventually(r.pods).WithArguments(string(executor)).Should(BeEmpty())
			r.Expect(r.admin.Delete(t.Context(), environment)).To(Succeed())
			r.Eventually(r.deployments).Should(BeEmpty())
			r.Eventually(r.services).Should(BeEmpty())
			r.Expect(r.admin.Delete(t.Context(), &v1.HTTPTrigger{ObjectMeta: r.meta(name)})).To(Succeed())
			r.answers(name, "404")
		})
	}
}

func TestObjectsAreRepairedAndFollowAChangeOfExecutor(t *testing.T) {
	r := newRig(t)
	r.start("controller")
	r.join(r.ns)
	r.function("f", v1.Container)
	r.answers("f", "200 .* pod=container-")
	deleted := r.deployments()[0]
	r.Expect(r.admin.Delete(t.Context(), &deleted)).To(Succeed())
	r.Eventually(r.deployments).Should(HaveExactElements(HaveField("UID", Not(Equal(deleted.UID)))))

	r.patch(&v1.Function{ObjectMeta: r.meta("f")}, `{"spec":{"executor":"newdeploy"}}`)
	r.answers("f", "200 .* pod=newdeploy-")
	r.Eventually(r.deployments).Should(HaveExactElements(HaveField("Name", HavePrefix("newdeploy-f-"))))
	r.Eventually(r.services).Should(HaveExactElements(HaveField("Name", HavePrefix("newdeploy-f-"))))

	r.function("g", v1.PoolManager)
	r.answers("g", "200 .* pod=pool-")
	r.patch(&v1.Function{ObjectMeta: r.meta("g")}, `{"spec":{"executor":"container"}}`)
	r.answers("g", "200 .* pod=container-")
	r.Eventually(r.pods).WithArguments("poolmgr").Should(BeEmpty())
}

func TestBuildsSucceedAndFail(t *testing.T) {
	r := newRig(t)
	r.start("controller")
	r.join(r.ns)
	pkg := &v1.Package{ObjectMeta: r.meta("p"), Spec: v1.PackageSpec{Environment: "e", Source: "syntax error"}}
	r.create(pkg)
	r.Expect(r.build("p").BuildStatus).To(Equal(v1.BuildPending))
	environment := &v1.Environment{ObjectMeta: r.meta("e"), Spec: v1.EnvironmentSpec{Image: "first", BuilderImage: "builder"}}
	r.create(environment)
	r.Eventually(r.build).WithArguments("p").Should(And(HaveField("BuildStatus", v1.BuildFailed), HaveField("BuildLog", Not(BeEmpty()))))
	r.patch(pkg, `{"spec":{"source":"mended"}}`)
	r.Eventually(r.build).WithArguments("p").Should(And(
		HaveField("BuildStatus", v1.BuildSucceeded), HaveField("Artifact", HavePrefix("sha256:")), HaveField("BuildLog", BeEmpty())))
	r.patch(environment, `{"spec":{"builderImage":null}}`)
	r.Eventually(r.deployments).Should(BeEmpty())
}

func TestASpecializedPodSurvivesARestartAndIsReapedWhenIdle(t *testing.T) {
	r := newRig(t)
	stop := r.start("controller")
	r.join(r.ns)
	r.function("f", v1.PoolManager)
	r.answers("f", "200")
	first := r.pods("poolmgr")[0].Name
	r.Eventually(r.pods).WithArguments("pool").Should(HaveLen(1), "the pool is refilled")
	stop()

	stop = r.start("controller")
	r.answers("f", "200 .* pod="+first)
	stop()

	r.start("controller", "--idle-timeout=500ms", "--reaper-interval=10ms")
	r.answers("f", "200")
	r.Eventually(r.pods).WithArguments("poolmgr").Should(BeEmpty())
	r.answers("f", "200")
}

func TestComponentsRunApartUnderTheirOwnAccounts(t *testing.T) {
	r := newRig(t)
	executor := r.freeAddress()
	r.start("router", "--components=router", "--executor-url=http://"+executor)
	r.start("buildermgr", "--components=buildermgr")
	r.join(r.ns)
	r.giveAllWork()
	r.answers("container", "503 .*refused")
	r.start("executor", "--components=executor", "--executor-listen="+executor)
	r.expectAllServed()
}

func TestARemovedTenantLeavesNothingAndIsServedAgain(t *testing.T) {
	r := newRig(t)
	stop := r.start("controller", "--reaper-interval=1ms")
	r.join(r.ns)
	r.giveAllWork()
	r.expectAllServed()
	r.Eventually(r.openWatches).Should(Equal(7), "one watch for each resource")
	r.Expect(r.goroutines()).To(ContainElement(ContainSubstring("(*incarnation)")))

	r.leave(r.ns)
	r.answers("poolmgr", "404")
	r.Eventually(r.goroutines).ShouldNot(ContainElement(MatchRegexp(`\(\*(incarnation|subscription|Tenant|Queue|persistConn)\)`)))
	r.Expect(r.openWatches()).To(BeZero())
	sent := r.requests()
	r.function("late", v1.NewDeploy)
	r.Consistently(r.requests).Should(Equal(sent))

	r.join(r.ns)
	r.expectAllServed()
	r.answers("late", "200")
	stop()
	r.Eventually(r.goroutines).Should(BeEmpty())
}

func TestEveryWriteSurvivesARefusalAndThenALostResponse(t *testing.T) {
	r := newRig(t)
	var mu sync.Mutex
	tries := map[string]int{}
	r.wire.Set(func(req *http.Request, next http.RoundTripper) (*http.Response, error) {
		if req.Method == http.MethodGet {
			return nil, nil
		}
		mu.Lock()
		key := fmt.Sprint(testkit.Describe(req), req.ContentLength)
		tries[key]++
		try := tries[key]
		mu.Unlock()
		if try == 1 {
			return testkit.Refuse("", http.StatusInternalServerError, "")(req, next)
		}
		if resp, err := next.RoundTrip(req); err == nil {
			resp.Body.Close()
		}
		return nil, errors.New("the response was lost")
	})
	r.start("controller")
	r.join(r.ns)
	r.giveAllWork()
	r.expectAllServed()
	r.Expect(r.deployments()).To(HaveLen(4))
	r.Expect(r.services()).To(HaveLen(2))
	r.Expect(r.pods("poolmgr")).To(HaveLen(1))
}

func TestCallsNeverFailWhileTwentyOtherTenantsChurn(t *testing.T) {
	r := newRig(t)
	r.start("controller", "--cold-start-wait=1m")
	r.join(r.ns)
	r.giveAllWork()
	r.expectAllServed()

	var done atomic.Bool
	var callers sync.WaitGroup
	defer callers.Wait()
	defer done.Store(true)
	for _, executor := range executorTypes {
		callers.Go(func() {
			for last := false; !last; {
				last = done.Load()
				if answer := r.call(string(executor)); !strings.HasPrefix(answer, "200 namespace="+r.ns+" ") {
					t.Errorf("%s answered %s", executor, answer)
					return
				}
			}
		})
	}
	churnersWatches := func() int { return r.wire.Open("/namespaces/" + r.id + "-churn") }
	for range 2 {
		for i := range 20 {
			r.join(fmt.Sprint(r.id, "-churn-", i))
		}
		r.Eventually(churnersWatches).Should(Equal(20 * 7))
		for i := range 20 {
			r.leave(fmt.Sprint(r.id, "-churn-", i))
		}
		r.Eventually(churnersWatches).Should(BeZero())
	}
}
