// Package pod does what a kubelet would for a process that runs as a Pod: it provides the Pod object, the environment,
// the volumes and the probes.
package pod

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const (
	// AccountDir is where a Pod has its token. Some clients prefer that to KUBECONFIG.
	AccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"
	// address is every Pod's IP. Each Pod has its own loopback.
	address = "127.0.0.1"
	// rootCA is a ConfigMap that kube-controller-manager would keep in every namespace.
	rootCA = "kube-root-ca.crt"
)

// Unavailable says why this machine cannot isolate a Pod, and what would allow it.
var Unavailable = sync.OnceValue(func() error {
	dir, remove, err := cluster.TempDir("pod")
	if err != nil {
		return err
	}
	defer remove()
	return child.TryPod(dir)
})

// IsIsolated reports whether the process gets its own Linux namespaces. Otherwise it runs on the host, even if it is a
// Pod.
func IsIsolated(p subject.Process) bool { return p.Pod && p.Func == nil && Unavailable() == nil }

// workloadOf returns the process's workload, or a minimal one for a Pod that has none.
func workloadOf(p subject.Process) *subject.Workload {
	if p.Workload != nil {
		return p.Workload
	}
	namespace, _, _ := strings.Cut(AccountOf(p), "/")
	w := &subject.Workload{Namespace: namespace, Name: strings.ToLower(p.Name), Container: corev1.Container{Name: "main"}}
	w.Template.Spec.Containers = []corev1.Container{w.Container}
	return w
}

// Describe returns the Pod object of a replica, counted from 1. It includes the token volume that admission would add.
func Describe(p subject.Process, replica int) *corev1.Pod {
	w := workloadOf(p)
	template := w.Template.DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: w.Namespace, Name: fmt.Sprintf("%.58s-%d", w.Name, replica-1), Labels: template.Labels, Annotations: template.Annotations,
	}}
	spec := &pod.Spec
	// No PriorityClass or RuntimeClass exists here. The grace period is zero, since no kubelet would finish the Pod's
	// deletion.
	spec.PriorityClassName, spec.RuntimeClassName, spec.TerminationGracePeriodSeconds = "", nil, new(int64(0))
	spec.NodeName, spec.DeprecatedServiceAccount = "kubechurn", ""
	_, spec.ServiceAccountName, _ = strings.Cut(AccountOf(p), "/")
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: address, PodIPs: []corev1.PodIP{{IP: address}}, HostIP: address, HostIPs: []corev1.HostIP{{IP: address}},
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
	}
	account := accountVolume()
	spec.Volumes = append(spec.Volumes, account)
	for i := range spec.Containers {
		c := &spec.Containers[i]
		c.Image, c.Lifecycle = cmp.Or(c.Image, "none"), nil
		hasOwn := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.TrimRight(m.MountPath, "/") == AccountDir })
		if !hasOwn && (spec.AutomountServiceAccountToken == nil || *spec.AutomountServiceAccountToken) {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: account.Name, MountPath: AccountDir, ReadOnly: true})
		}
	}
	return pod
}

func accountVolume() corev1.Volume {
	return corev1.Volume{Name: "kube-api-access-churn", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}},
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: rootCA}}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}}}},
	}}}}
}

// Register creates the Pod, and returns it as it was stored.
func Register(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) (*corev1.Pod, error) {
	pods := client.CoreV1().Pods(pod.Namespace)
	stored, err := pods.Create(ctx, pod, metav1.CreateOptions{})
	if err == nil {
		status := pod.Status
		status.QOSClass = stored.Status.QOSClass
		stored.Status = status
		stored, err = pods.UpdateStatus(ctx, stored, metav1.UpdateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("create its Pod: %w", err)
	}
	return stored, nil
}
