package fakes

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// RunElsewhere is an annotation on a Deployment or a Pod for which a real process runs. The fakes start nothing for it.
const RunElsewhere = "kubechurn.io/run-elsewhere"

func isRunElsewhere(o metav1.Object) bool { return o.GetAnnotations()[RunElsewhere] != "" }

// kubelet stands in for the scheduler and for the kubelet of every Node. It binds a Pod, gives it a status, and confirms
// its deletion.
type kubelet struct {
	client      kubernetes.Interface
	terminating func(namespace string) bool
	addresses   *addresses
	failures    *failures
	storage     *provisioner
	pods        cache.Store
	queue       queue[cache.ObjectName]
}

// startKubelet also passes each change of a Pod to observe.
func startKubelet(run *runner, client kubernetes.Interface, terminating func(string) bool, addresses *addresses, failures *failures, observe func(before, after *corev1.Pod)) *kubelet {
	k := &kubelet{client: client, terminating: terminating, addresses: addresses, failures: failures, queue: newQueue[cache.ObjectName](run)}
	var pods cache.Controller
	k.pods, pods = newInformer(client.CoreV1().Pods(""), &corev1.Pod{}, func(before, after *corev1.Pod) {
		if observe(before, after); after != nil {
			k.queue.Add(cache.MetaObjectToName(after))
		}
	})
	k.storage = startProvisioner(run, client, terminating, k.queueUsersOf)
	run.inform(pods)
	work(run, k.queue, k.sync)
	return k
}

func (k *kubelet) queueUsersOf(claim *corev1.PersistentVolumeClaim) {
	for _, item := range k.pods.List() {
		if pod := item.(*corev1.Pod); pod.Namespace == claim.Namespace && slices.Contains(claimsOf(pod), claim.Name) {
			k.queue.Add(cache.MetaObjectToName(pod))
		}
	}
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

func (k *kubelet) sync(ctx context.Context, name cache.ObjectName) error {
	item, _, _ := k.pods.GetByKey(name.String())
	pod, _ := item.(*corev1.Pod)
	switch {
	case pod == nil || k.terminating(pod.Namespace):
		return nil
	case pod.DeletionTimestamp != nil:
		return ignoreNotFound(k.stop(ctx, pod))
	case isRunElsewhere(pod):
		return nil
	case pod.Status.Phase == corev1.PodRunning:
		return ignoreNotFound(k.followFailure(ctx, pod))
	case !awaitsStart(pod):
		return nil
	}
	failure := k.failures.in(pod.Namespace)
	if isOfDeployment(pod) && !failure.NeverStarts {
		return nil
	}
	if areBound, err := k.storage.awaitClaims(ctx, pod); !areBound {
		return err
	}
	if pod.Spec.NodeName == "" {
		// The binding's event brings the Pod back.
		return ignoreNotFound(k.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: nodeFor(pod)},
		}, metav1.CreateOptions{}))
	}
	if failure.NeverStarts {
		return ignoreNotFound(k.keepPending(ctx, pod, failure))
	}
	return ignoreNotFound(k.start(ctx, pod.DeepCopy(), failure))
}

// awaitsStart is false once someone has given the Pod a phase or containers' states, or called it unschedulable.
func awaitsStart(pod *corev1.Pod) bool {
	isUntouched := len(pod.Status.ContainerStatuses)+len(pod.Status.InitContainerStatuses) == 0
	return pod.Status.Phase == corev1.PodPending && (isUntouched || IsFailing(pod)) && len(pod.Spec.SchedulingGates) == 0 &&
		!slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
}

// isOfDeployment is true of the Pods that the deploymentController starts itself.
func isOfDeployment(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "Deployment" && owner.APIVersion == "apps/v1"
}

// nodeFor honours only the affinity by which a DaemonSet names a Pod's Node.
func nodeFor(pod *corev1.Pod) string {
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) > 0 && term.MatchFields[0].Operator == corev1.NodeSelectorOpIn {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return NodeName
}

func (k *kubelet) start(ctx context.Context, pod *corev1.Pod, failure Failure) error {
	status := RunningStatus(&pod.Spec, k.addresses.next())
	status.QOSClass, status.ObservedGeneration = pod.Status.QOSClass, pod.Generation
	if pod.Status = status; failure.Crashes {
		return k.crash(ctx, pod, failure)
	}
	if runsToCompletion(pod) {
		succeed(&pod.Status)
	}
	return k.writeStatus(ctx, pod)
}

func (k *kubelet) writeStatus(ctx context.Context, pod *corev1.Pod) error {
	_, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// runsToCompletion is true of a Job's Pod, and of any other that is not restarted and shows no sign of being a server.
func runsToCompletion(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	isServer := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return len(c.Ports) > 0 || c.ReadinessProbe != nil })
	return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && (!isServer || owner != nil && owner.Kind == "Job")
}

// stop confirms a deletion. A Pod that a finalizer will keep is first shown to have ended, which its owner may wait for.
func (k *kubelet) stop(ctx context.Context, pod *corev1.Pod) error {
	pods := k.client.CoreV1().Pods(pod.Namespace)
	if len(pod.Finalizers) > 0 && pod.Status.Phase == corev1.PodRunning {
		pod = pod.DeepCopy()
		succeed(&pod.Status)
		return k.writeStatus(ctx, pod)
	}
	if grace := pod.DeletionGracePeriodSeconds; grace == nil || *grace == 0 {
		return nil
	}
	return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
}
