package fakes

import (
	"context"
	"slices"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
)

// Failure is how the Pods of a namespace fail. With the zero Failure they are healthy.
type Failure struct {
	// Crashes has every container exit with 1. NeverStarts keeps new Pods waiting for their image.
	Crashes, NeverStarts bool
	// OnPod is called before a Pod is made to fail. forGood means that the Pod runs to completion, and so is not replaced.
	OnPod func(forGood bool)
}

// failures holds the Failure of each namespace that has one.
type failures struct{ sync.Map }

func (f *failures) in(namespace string) Failure {
	stored, _ := f.Load(namespace)
	failure, _ := stored.(Failure)
	return failure
}

// FailPods has the Pods of a namespace fail in that way from now on, or recover.
func (f *Fakes) FailPods(namespace string, how Failure) {
	if f.failures.Store(namespace, how); !how.Crashes && !how.NeverStarts {
		f.failures.Delete(namespace)
	}
	queueAllIn(namespace, f.kubelet.pods, f.kubelet.queue)
	queueAllIn(namespace, f.deployments.deployments, f.deployments.queue)
}

func queueAllIn(namespace string, store cache.Store, q queue[cache.ObjectName]) {
	for _, item := range store.List() {
		if o := item.(metav1.Object); o.GetNamespace() == namespace && !isRunElsewhere(o) {
			q.Add(cache.MetaObjectToName(o))
		}
	}
}

// EvictPods ends the running Pods of a namespace, as a kubelet that is short of memory does. onPod is as in Failure.
func (f *Fakes) EvictPods(ctx context.Context, namespace string, onPod func(forGood bool)) error {
	client := f.kubelet.client.CoreV1().Pods(namespace)
	running, err := client.List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
	if err != nil {
		return err
	}
	return inParallel(workers, running.Items, func(listed corev1.Pod) error {
		return ignoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			pod, err := client.Get(ctx, listed.Name, metav1.GetOptions{})
			if err != nil || pod.UID != listed.UID || pod.DeletionTimestamp != nil || isRunElsewhere(pod) {
				return err
			}
			onPod(pod.Spec.RestartPolicy != corev1.RestartPolicyAlways)
			evict(&pod.Status)
			_, err = client.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
			return err
		}))
	})
}

// failureMessage tells the containers that the fakes keep waiting from those whose status someone else has written.
const failureMessage = "kubechurn keeps this container from running"

// IsFailing reports whether the fakes keep the Pod's containers from running.
func IsFailing(pod *corev1.Pod) bool {
	return pod != nil && slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Message == failureMessage
	})
}

// followFailure has a running Pod crash, or recover.
func (k *kubelet) followFailure(ctx context.Context, pod *corev1.Pod) error {
	failure := k.failures.in(pod.Namespace)
	if failure.Crashes == IsFailing(pod) {
		return nil
	}
	if pod = pod.DeepCopy(); failure.Crashes {
		return k.crash(ctx, pod, failure)
	}
	restart(&pod.Status)
	return k.writeStatus(ctx, pod)
}

// crash gives a Pod that has started the status of one whose containers have exited.
func (k *kubelet) crash(ctx context.Context, pod *corev1.Pod, failure Failure) error {
	owner := metav1.GetControllerOfNoCopy(pod)
	isOfJob := owner != nil && owner.Kind == "Job" && owner.APIVersion == "batch/v1"
	failure.OnPod(isOfJob || pod.Spec.RestartPolicy == corev1.RestartPolicyNever)
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		end(&pod.Status, 1, "Error")
	} else {
		crashLoop(&pod.Status)
	}
	if err := k.writeStatus(ctx, pod); err != nil || !isOfJob {
		return err
	}
	return k.exhaustRetries(ctx, pod.Namespace, owner.Name)
}

// exhaustRetries saves the minutes for which the Job controller would back off between a Job's Pods. That controller
// does the rest of failing the Job.
func (k *kubelet) exhaustRetries(ctx context.Context, namespace, name string) error {
	jobs := k.client.BatchV1().Jobs(namespace)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		job, err := jobs.Get(ctx, name, metav1.GetOptions{})
		if err != nil || slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Status == corev1.ConditionTrue }) {
			return err
		}
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{
			Type: batchv1.JobFailureTarget, Status: corev1.ConditionTrue, LastProbeTime: metav1.Now(), LastTransitionTime: metav1.Now(),
			Reason: batchv1.JobReasonBackoffLimitExceeded, Message: "Job has reached the specified backoff limit",
		})
		_, err = jobs.UpdateStatus(ctx, job, metav1.UpdateOptions{})
		return err
	})
}

// keepPending has a Pod wait for its image.
func (k *kubelet) keepPending(ctx context.Context, pod *corev1.Pod, failure Failure) error {
	if IsFailing(pod) {
		return nil
	}
	failure.OnPod(false)
	pod = pod.DeepCopy()
	status := pendingStatus(&pod.Spec)
	status.QOSClass = pod.Status.QOSClass
	pod.Status = status
	return k.writeStatus(ctx, pod)
}
