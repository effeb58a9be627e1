package fakes

import (
	"slices"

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

// setReady sets the conditions that follow the containers.
func setReady(status *corev1.PodStatus, to corev1.ConditionStatus, reason string) {
	for i, c := range status.Conditions {
		if c.Type == corev1.ContainersReady || c.Type == corev1.PodReady {
			status.Conditions[i] = corev1.PodCondition{Type: c.Type, Status: to, Reason: reason, LastTransitionTime: metav1.Now()}
		}
	}
}

func keepWaiting(c *corev1.ContainerStatus, reason string) {
	c.Ready, c.Started, c.State = false, new(false), corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: failureMessage}}
}

func exited(code int32, reason string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: metav1.Now(), FinishedAt: metav1.Now()}}
}

// pendingStatus is that of a Pod whose first image cannot be pulled.
func pendingStatus(spec *corev1.PodSpec) corev1.PodStatus {
	status := RunningStatus(spec, "")
	status.Phase, status.PodIPs = corev1.PodPending, nil
	setReady(&status, corev1.ConditionFalse, "ContainersNotReady")
	reason := "ImagePullBackOff"
	for i := range status.InitContainerStatuses {
		keepWaiting(&status.InitContainerStatuses[i], reason)
		reason = "PodInitializing"
	}
	for i := range status.ContainerStatuses {
		keepWaiting(&status.ContainerStatuses[i], reason)
	}
	if len(spec.InitContainers) > 0 {
		at := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodInitialized })
		status.Conditions[at].Status, status.Conditions[at].Reason = corev1.ConditionFalse, "ContainersNotInitialized"
	}
	return status
}

// crashLoop turns a running Pod's status into that of one whose containers wait to be restarted.
func crashLoop(status *corev1.PodStatus) {
	setReady(status, corev1.ConditionFalse, "ContainersNotReady")
	for i := range status.ContainerStatuses {
		c := &status.ContainerStatuses[i]
		c.RestartCount, c.LastTerminationState = c.RestartCount+1, exited(1, "Error")
		keepWaiting(c, "CrashLoopBackOff")
	}
}

// restart undoes crashLoop.
func restart(status *corev1.PodStatus) {
	setReady(status, corev1.ConditionTrue, "")
	for i := range status.ContainerStatuses {
		c := &status.ContainerStatuses[i]
		c.RestartCount, c.Ready, c.Started = c.RestartCount+1, true, new(true)
		c.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
	}
}

// end turns a running Pod's status into that of one which has failed.
func end(status *corev1.PodStatus, code int32, reason string) {
	status.Phase = corev1.PodFailed
	setReady(status, corev1.ConditionFalse, "PodFailed")
	for _, states := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range states {
			if c := &states[i]; c.State.Terminated == nil {
				c.Ready, c.Started, c.State = false, new(false), exited(code, reason)
			}
		}
	}
}

func evict(status *corev1.PodStatus) {
	const killed, why = 137, "The node was low on resource: memory."
	end(status, killed, "Error")
	status.Reason, status.Message = "Evicted", why
	status.Conditions = append(status.Conditions, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet, Message: why, LastTransitionTime: metav1.Now(),
	})
}
