package site

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// replacementPause keeps a Job or Pod that always fails from being replaced in a tight loop.
const replacementPause = 2 * time.Second

func (s *Site) podSpec(container string, restart corev1.RestartPolicy) corev1.PodSpec {
	return corev1.PodSpec{ServiceAccountName: s.Name, RestartPolicy: restart, Containers: []corev1.Container{{Name: container, Image: container}}}
}

// runSetup keeps the Job, and returns setUp once that has succeeded.
func (r *reconciler) runSetup(ctx context.Context, site *Site) (state, error) {
	if meta.IsStatusConditionTrue(site.Status.Conditions, failedCondition) {
		return setupFailed, nil
	}
	job := &batchv1.Job{ObjectMeta: site.child("-setup")}
	err := r.write(ctx, site, job, func() {
		if job.UID == "" {
			job.Spec.BackoffLimit, job.Spec.Template.Spec = new(int32), site.podSpec("setup", corev1.RestartPolicyNever)
		}
	})
	switch {
	case err != nil:
		return "", err
	case hasCondition(job, batchv1.JobComplete):
		return setUp, nil
	case !hasCondition(job, batchv1.JobFailed) || r.KeepsFailedJob:
		return settingUp, nil
	case r.ReportsFailedJob:
		return setupFailed, nil
	}
	if r.HandlesJobFailureOnce {
		remembered := r.memoryOf(site)
		if remembered.handledJob == job.UID {
			return settingUp, nil
		}
		remembered.handledJob = job.UID
	}
	return r.replace(ctx, site, job)
}

func hasCondition(job *batchv1.Job, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}

// runServer keeps the Pod, and returns serving once that is Ready.
func (r *reconciler) runServer(ctx context.Context, site *Site) (state, error) {
	pod := &corev1.Pod{ObjectMeta: site.child("")}
	err := r.write(ctx, site, pod, func() {
		if pod.UID == "" {
			pod.Spec = site.podSpec("server", corev1.RestartPolicyAlways)
		}
	})
	switch {
	case err != nil:
		return "", err
	case pod.Status.Phase == corev1.PodFailed && !r.KeepsFailedPod:
		return r.replace(ctx, site, pod)
	case pod.Status.Phase == corev1.PodFailed || pod.DeletionTimestamp != nil:
		return podStarting, nil
	}
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason == "CrashLoopBackOff" {
			return podCrashing, nil
		}
		if container.State.Running != nil || r.AssumesRunning {
			ctrl.LoggerFrom(ctx).V(1).Info("Container is running", "since", container.State.Running.StartedAt)
		}
	}
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }) {
		return serving, nil
	}
	return podStarting, nil
}

// replace deletes a Job or Pod that has failed. The first reconcile after the pause creates the next.
func (r *reconciler) replace(ctx context.Context, site *Site, failed client.Object) (state, error) {
	if err := r.discard(ctx, failed); err != nil {
		return "", &writeError{failed, err}
	}
	r.memoryOf(site).pausedUntil = time.Now().Add(replacementPause)
	return replacing, nil
}
