package fakes_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/fakes"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
)

func deployment(name string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "one"}}},
			},
		},
	}
}

func (w *world) deploy(replicas int32) object {
	w.Expect(faked.Typed.AppsV1().Deployments(w.namespace.GetName()).Create(w.ctx, deployment("pool", replicas), metav1.CreateOptions{})).NotTo(BeNil())
	return w.named("apps/v1 Deployment", "pool")
}

// awaitPods waits until the Deployment reports n Ready Pods, none of them an unwanted one, and returns them.
func (w *world) awaitPods(n int, unwanted ...corev1.Pod) (pods []corev1.Pod) {
	w.EventuallyWithOffset(1, func(g Gomega) {
		d, err := faked.Typed.AppsV1().Deployments(w.namespace.GetName()).Get(w.ctx, "pool", metav1.GetOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(d.Status.ObservedGeneration).To(Equal(d.Generation))
		g.Expect([]int32{d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.ReadyReplicas, d.Status.AvailableReplicas}).To(HaveEach(int32(n)))
		list, err := faked.Typed.CoreV1().Pods(d.Namespace).List(w.ctx, metav1.ListOptions{LabelSelector: "app=pool"})
		g.Expect(err).NotTo(HaveOccurred())
		pods = list.Items
		g.Expect(pods).To(HaveLen(n))
		for _, pod := range pods {
			g.Expect(metav1.IsControlledBy(&pod, d)).To(BeTrue())
			g.Expect(pod.Status.Conditions).To(ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", corev1.ConditionTrue))))
			g.Expect(unwanted).NotTo(ContainElement(HaveField("Name", pod.Name)))
		}
	}).Should(Succeed())
	return pods
}

// call returns the status and body of the Pod's answer, or the error.
func call(pod corev1.Pod, method, path, body string) string {
	url := fmt.Sprintf("http://%s:%d%s", pod.Status.PodIP, pod.Spec.Containers[0].Ports[0].ContainerPort, path)
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Close = true
	request.Header.Set("Kubechurn-Pod", "not-this-one") // as if one Pod had passed on its own request
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

// awaitSilence allows for another Pod taking over the port.
func (w *world) awaitSilence(pod corev1.Pod) {
	w.EventuallyWithOffset(1, call).WithArguments(pod, "GET", "/", "").ShouldNot(ContainSubstring(pod.Name))
}

// This test is not parallel, because a handler answers for all Pods of the control plane.
func TestPodAnswers(t *testing.T) {
	w := newWorld(t, faked)
	w.deploy(1)
	pod := w.awaitPods(1)[0]
	identity := "200 namespace=" + pod.Namespace + " pod=" + pod.Name + " image=one"
	w.Expect(pod.Status.PodIP).To(Equal("127.0.0.1"))
	w.Expect(call(pod, "PUT", "/any/path", "")).To(Equal(identity))

	restore := faked.AnswerForPods(cluster.PodAnswers{HTTP: http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer.WriteHeader(http.StatusAccepted)
		fmt.Fprintln(answer, r.Method, r.URL, string(body), r.Header["Kubechurn-Namespace"], r.Header["Kubechurn-Pod"], r.Header["Kubechurn-Image"])
	})})
	answer := call(pod, "POST", "/load?a=b", "hello")
	restore()
	w.Expect(answer).To(Equal(fmt.Sprintf("202 POST /load?a=b hello [%s] [%s] [one]\n", pod.Namespace, pod.Name)))
	w.Expect(call(pod, "POST", "/load", "")).To(Equal(identity))
}

func TestPodsFollowTheirDeployment(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	d := w.deploy(1)
	first := w.awaitPods(1)[0]
	w.patch(d, `{spec: {replicas: 3}}`)
	old := w.awaitPods(3)
	w.Expect(old).To(ContainElement(HaveField("Name", first.Name)))

	w.patch(d, `{spec: {replicas: 2, template: {spec: {containers: [{name: main, image: two, ports: [{name: http, containerPort: 80}]}]}}}}`)
	pods := w.awaitPods(2, old...)
	w.Expect(call(pods[0], "GET", "/", "")).To(ContainSubstring("image=two"))
	w.Expect(pods[0].Spec.Containers[0].Ports).To(ConsistOf(HaveField("Name", "http")))
	w.awaitSilence(first)

	w.patch(d, `{spec: {replicas: 0}}`)
	w.awaitPods(0)
	w.patch(d, `{spec: {replicas: 1}}`)
	last := w.awaitPods(1)[0]
	w.delete(d, background)
	w.await("gone", w.named("v1 Pod", last.Name))
	w.awaitSilence(last)
}

func TestDeletedAndRelabelledPodsAreReplaced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, faked)
	d := w.deploy(2)
	pods := w.awaitPods(2)
	specialised := w.named("v1 Pod", pods[1].Name)
	w.delete(w.named("v1 Pod", pods[0].Name), background)
	w.patch(specialised, `{metadata: {labels: {app: specialised}}}`)
	w.awaitPods(2, pods...)
	w.awaitSilence(pods[0])

	w.delete(d, foreground)
	w.await("gone", d)
	w.stays("live", specialised)
	w.Expect(call(pods[1], "GET", "/", "")).To(ContainSubstring(pods[1].Name))
	w.delete(w.namespace, background)
	w.awaitSilence(pods[1])
}

func TestStartGivesUpWhenCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := fakes.Start(ctx, faked.Config)
	NewWithT(t).Expect(err).To(MatchError(context.Canceled))
}
