package fakes

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
)

func podFor(d *appsv1.Deployment) *corev1.Pod {
	template := d.Spec.Template.DeepCopy()
	suffix := "-" + rand.String(10)
	stem := strings.TrimRight(d.Name[:min(len(d.Name), validation.DNS1123LabelMaxLength-len(suffix))], ".")
	template.Spec.NodeName, template.Spec.SchedulingGates = cmp.Or(template.Spec.NodeName, NodeName), nil
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: stem + suffix,
			Labels: template.Labels, Annotations: template.Annotations, Finalizers: template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: template.Spec,
	}
}

// setPort tells clients where the Pod's server listens, since all such Pods share one address.
func setPort(pod *corev1.Pod, port int32) {
	first := &pod.Spec.Containers[0]
	if len(first.Ports) == 0 {
		first.Ports = make([]corev1.ContainerPort, 1)
	}
	first.Ports[0].ContainerPort = port
	if pod.Spec.HostNetwork {
		first.Ports[0].HostPort = port // the two must then agree
	}
}

// AvailableStatus is the status of a Deployment whose Pods are all Ready and up to date.
func AvailableStatus(d *appsv1.Deployment) appsv1.DeploymentStatus {
	return deploymentStatus(d, slices.Repeat([]*replica{{deployment: d, ready: true}}, int(*d.Spec.Replicas)))
}

func deploymentStatus(d *appsv1.Deployment, replicas []*replica) appsv1.DeploymentStatus {
	status := appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: int32(len(replicas))}
	for _, r := range replicas {
		if r.ready && !r.isFailing.Load() {
			status.ReadyReplicas++
		}
		if r.upToDate(d) {
			status.UpdatedReplicas++
		}
	}
	status.AvailableReplicas = status.ReadyReplicas
	status.UnavailableReplicas = max(0, *d.Spec.Replicas-status.ReadyReplicas)

	available := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"}
	progressing := appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"}
	if status.UnavailableReplicas > 0 {
		available.Status, available.Reason = corev1.ConditionFalse, "MinimumReplicasUnavailable"
	}
	if status.UnavailableReplicas > 0 || status.UpdatedReplicas < status.Replicas {
		progressing.Reason = "ReplicaSetUpdated"
	}
	status.Conditions = []appsv1.DeploymentCondition{dated(available, d), dated(progressing, d)}
	return status
}

// dated keeps the times of a condition that has not changed, so that an unchanged status is not written again.
func dated(condition appsv1.DeploymentCondition, d *appsv1.Deployment) appsv1.DeploymentCondition {
	for _, old := range d.Status.Conditions {
		if old.Type == condition.Type && old.Status == condition.Status && old.Reason == condition.Reason {
			return old
		}
	}
	condition.LastUpdateTime, condition.LastTransitionTime = metav1.Now(), metav1.Now()
	return condition
}
