package fakes_test

import (
	"fmt"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/fakes"
)

const (
	running  = "Running ready running"
	crashing = "Running unready CrashLoopBackOff"
	pending  = "Pending unready ImagePullBackOff"
	evicted  = "FailedEvicted unready exit 137"
)

// failedPods holds what the fakes have said of the Pods that they made fail: for each, whether that is for good.
type failedPods struct {
	mu      sync.Mutex
	forGood []bool
}

func (f *failedPods) add(forGood bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.forGood = append(f.forGood, forGood)
}

func (f *failedPods) list() []bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return append([]bool(nil), f.forGood...)
}

func (w *world) failPods(how fakes.Failure) *failedPods {
	failed := &failedPods{}
	how.OnPod = failed.add
	faked.FailPods(w.namespace.GetName(), how)
	return failed
}

// barePod has a port, so that it keeps running whatever its restart policy.
func (w *world) barePod(name string, policy corev1.RestartPolicy) {
	w.create(w.parse(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s},
spec: {restartPolicy: %s, containers: [{name: main, image: one, ports: [{containerPort: 80}]}]}}`, name, policy)))
}

func (w *world) pod(name string) *corev1.Pod {
	pod, err := faked.Typed.CoreV1().Pods(w.namespace.GetName()).Get(w.ctx, name, metav1.GetOptions{})
	w.Expect(err).NotTo(HaveOccurred())
	return pod
}

// health is the Pod's phase and reason, whether it is ready, and the state of its container.
func (w *world) health(name string) string {
	status := w.pod(name).Status
	text := string(status.Phase) + status.Reason
	for _, c := range status.Conditions {
		if c.Type == corev1.PodReady {
			text += map[corev1.ConditionStatus]string{corev1.ConditionTrue: " ready", corev1.ConditionFalse: " unready"}[c.Status]
		}
	}
	for _, c := range status.ContainerStatuses {
		switch state := c.State; {
		case state.Waiting != nil && !c.Ready:
			text += " " + state.Waiting.Reason
		case state.Terminated != nil && !c.Ready:
			text += fmt.Sprint(" exit ", state.Terminated.ExitCode)
		case state.Running != nil && c.Ready:
			text += " running"
		}
	}
	return text
}

func (w *world) awaitHealth(want string, names ...string) {
	for _, name := range names {
		w.EventuallyWithOffset(1, w.health).WithArguments(name).Should(Equal(want), name)
	}
}

// awaitCounts waits until the Deployment's status has that many Pods, and that many of them ready.
func (w *world) awaitCounts(all, ready int32) {
	w.EventuallyWithOffset(1, func() ([]int32, error) {
		d, err := faked.Typed.AppsV1().Deployments(w.namespace.GetName()).Get(w.ctx, "pool", metav1.GetOptions{})
		return []int32{d.Status.Replicas, d.Status.ReadyReplicas, d.Status.AvailableReplicas}, err
	}).Should(Equal([]int32{all, ready, ready}))
}

// otherPod waits until the Deployment has exactly one Pod beside the named one, and returns it.
func (w *world) otherPod(name string) (pod corev1.Pod) {
	w.EventuallyWithOffset(1, func(g Gomega) {
		list, err := faked.Typed.CoreV1().Pods(w.namespace.GetName()).List(w.ctx, metav1.ListOptions{LabelSelector: "app=pool", FieldSelector: "metadata.name!=" + name})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(list.Items).To(HaveLen(1))
		pod = list.Items[0]
	}).Should(Succeed())
	return pod
}

func TestPodsCrashAndRecover(t *testing.T) {
	t.Parallel()
	w, neighbour := newWorld(t, faked), newWorld(t, faked)
	w.deploy(1)
	w.barePod("bare", corev1.RestartPolicyAlways)
	w.barePod("once", corev1.RestartPolicyNever)
	pod := w.awaitPods(1)[0]
	w.awaitHealth(running, "bare", "once")

	failed := w.failPods(fakes.Failure{Crashes: true})
	w.barePod("late", corev1.RestartPolicyAlways)
	neighbour.barePod("bare", corev1.RestartPolicyAlways)
	w.awaitHealth(crashing, pod.Name, "bare", "late")
	w.awaitHealth("Failed unready exit 1", "once")
	neighbour.awaitHealth(running, "bare")
	w.awaitCounts(1, 0)
	w.Expect(call(pod, "GET", "/", "")).To(Or(HaveSuffix("EOF"), HaveSuffix("connection reset by peer")))
	w.Expect(w.pod("bare").Status.ContainerStatuses).To(ConsistOf(And(
		HaveField("RestartCount", int32(1)), HaveField("LastTerminationState.Terminated.ExitCode", int32(1)))))
	w.Expect(failed.list()).To(ContainElements(true, false))

	w.failPods(fakes.Failure{})
	w.awaitHealth(running, pod.Name, "bare", "late")
	w.Expect(w.awaitPods(1)[0].UID).To(Equal(pod.UID))
	w.Expect(call(pod, "GET", "/", "")).To(HavePrefix("200 "))
	w.Expect(w.health("once")).To(Equal("Failed unready exit 1"))
}

func TestNewPodsStayPendingAndThenStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	d := w.deploy(1)
	old := w.awaitPods(1)[0]

	failed := w.failPods(fakes.Failure{NeverStarts: true})
	w.barePod("bare", corev1.RestartPolicyAlways)
	w.patch(d, `{spec: {template: {spec: {containers: [{name: main, image: two}]}}}}`)
	next := w.otherPod(old.Name)
	w.awaitHealth(pending, next.Name, "bare")
	w.awaitCounts(2, 1)
	w.Expect(w.health(old.Name)).To(Equal(running), "the old Pod stays until the new one is ready")
	w.Expect(failed.list()).To(HaveEach(false))

	w.failPods(fakes.Failure{})
	w.awaitHealth(running, next.Name, "bare")
	started := w.awaitPods(1, old)[0]
	w.Expect(started.UID).To(Equal(next.UID))
	w.Expect(call(started, "GET", "/", "")).To(HaveSuffix("image=two"))
}

func TestAnEvictedPodStaysAndOnlyADeploymentReplacesIt(t *testing.T) {
	t.Parallel()
	w, failed := newWorld(t, faked), &failedPods{}
	w.deploy(1)
	w.barePod("bare", corev1.RestartPolicyAlways)
	w.barePod("once", corev1.RestartPolicyNever)
	pod := w.awaitPods(1)[0]
	w.awaitHealth(running, "bare", "once")

	w.Expect(faked.EvictPods(w.ctx, w.namespace.GetName(), failed.add)).To(Succeed())
	w.Expect(failed.list()).To(ConsistOf(false, false, true))
	next := w.otherPod(pod.Name)
	w.awaitHealth(running, next.Name)
	w.awaitCounts(1, 1)
	w.Expect(call(*w.pod(next.Name), "GET", "/", "")).To(ContainSubstring(next.Name))
	w.awaitSilence(pod)
	w.Expect([]string{w.health(pod.Name), w.health("bare"), w.health("once")}).To(HaveEach(evicted))
	w.Expect(w.pod("bare").Status.Conditions).To(ContainElement(And(HaveField("Type", corev1.DisruptionTarget), HaveField("Status", corev1.ConditionTrue))))
}
