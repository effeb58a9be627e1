package fakes

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RunningStatus is the status of a Pod whose containers are all Ready.
func RunningStatus(spec *corev1.PodSpec, address string) corev1.PodStatus {
	now := metav1.Now()
	status := corev1.PodStatus{
		Phase: corev1.PodRunning, StartTime: &now,
		PodIP: address, PodIPs: []corev1.PodIP{{IP: address}}, HostIP: loopback, HostIPs: []corev1.HostIP{{IP: loopback}},
	}
	for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	running := func(c corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: true, Started: new(true), State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		}
	}
	for _, c := range spec.InitContainers {
		state := running(c)
		if !IsSidecar(c) {
			complete(&state)
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, state)
	}
	for _, c := range spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, running(c))
	}
	return status
}

// IsSidecar reports whether an init container keeps running beside the others.
func IsSidecar(c corev1.Container) bool {
	return c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

// succeed turns a running Pod's status into that of one whose containers have all exited with 0.
func succeed(status *corev1.PodStatus) {
	status.Phase = corev1.PodSucceeded
	for i, c := range status.Conditions {
		if c.Type != corev1.PodScheduled && c.Type != corev1.PodInitialized {
			status.Conditions[i] = corev1.PodCondition{Type: c.Type, Status: corev1.ConditionFalse, Reason: "PodCompleted", LastTransitionTime: metav1.Now()}
		}
	}
	for _, states := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range states {
			if states[i].State.Running != nil {
				complete(&states[i])
				states[i].Ready = false
			}
		}
	}
}

func complete(c *corev1.ContainerStatus) {
	c.Started, c.State = new(false), corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		Reason: "Completed", StartedAt: c.State.Running.StartedAt, FinishedAt: metav1.Now(),
	}}
}
