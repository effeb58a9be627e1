// Package pod does what a kubelet would for a process that runs as a Pod: it provides the Pod object, the environment,
// the volumes and the probes.
package pod

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const (
	// AccountDir is where a Pod has its token. Some clients prefer that to KUBECONFIG.
	AccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"
	loopback   = "127.0.0.1"
)

// Unavailable says why this machine cannot isolate a Pod, and what would allow it.
var Unavailable = tryOnce(child.TryPod)

// NoClusterNetwork says why a Pod on this machine can reach no Service and no other Pod.
var NoClusterNetwork = tryOnce(child.TryRedirect)

func tryOnce(try func(dir string) error) func() error {
	return sync.OnceValue(func() error {
		dir, remove, err := cluster.TempDir("pod")
		if err != nil {
			return err
		}
		defer remove()
		return try(dir)
	})
}

// AllIsolated reports whether no process of the subject runs on the host. Only then may Pods have addresses off loopback.
func AllIsolated(s *subject.Subject) bool {
	return !slices.ContainsFunc(s.Processes, func(p subject.Process) bool { return !IsIsolated(p) })
}

// AddressOf returns the address of the subject's Pod with that number, which counts from 0.
func AddressOf(s *subject.Subject, number int) string {
	if !AllIsolated(s) {
		return loopback
	}
	address := fakes.ClusterPods.Addr().As4()
	address[3] = byte(2 + number%250)
	return netip.AddrFrom4(address).String()
}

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

// NameOf returns the name of a replica's Pod. Replicas count from 1.
func NameOf(p subject.Process, replica int) string {
	return fmt.Sprintf("%.58s-%d", workloadOf(p).Name, replica-1)
}

// Describe returns the Pod object of a replica. It includes the token volume that admission would add.
func Describe(p subject.Process, replica int, address string) *corev1.Pod {
	w := workloadOf(p)
	template := w.Template.DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: w.Namespace, Name: NameOf(p, replica), Labels: template.Labels, Annotations: template.Annotations,
	}}
	spec := &pod.Spec
	// No PriorityClass or RuntimeClass exists here. The grace period is zero, so that the name is free once it is deleted.
	spec.PriorityClassName, spec.RuntimeClassName, spec.TerminationGracePeriodSeconds = "", nil, new(int64(0))
	spec.NodeName, spec.DeprecatedServiceAccount = fakes.NodeName, ""
	_, spec.ServiceAccountName, _ = strings.Cut(AccountOf(p), "/")
	account := accountVolume()
	spec.Volumes = append(spec.Volumes, account)
	for _, c := range containersOf(spec) {
		c.Image, c.Lifecycle = cmp.Or(c.Image, "none"), nil
		hasOwn := slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.TrimRight(m.MountPath, "/") == AccountDir })
		if !hasOwn && (spec.AutomountServiceAccountToken == nil || *spec.AutomountServiceAccountToken) {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: account.Name, MountPath: AccountDir, ReadOnly: true})
		}
	}
	pod.Status = fakes.RunningStatus(spec, address)
	return pod
}

// Renewed returns the Pod with the process's present template, under the same name and address.
func Renewed(old *corev1.Pod, p subject.Process) *corev1.Pod {
	pod := Describe(p, 1, old.Status.PodIP)
	pod.ObjectMeta = *old.ObjectMeta.DeepCopy()
	giveIdentity(pod, p.Workload)
	return pod
}

// containersOf includes the init containers.
func containersOf(spec *corev1.PodSpec) (all []*corev1.Container) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			all = append(all, &containers[i])
		}
	}
	return all
}

func accountVolume() corev1.Volume {
	return corev1.Volume{Name: "kube-api-access-churn", VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{
		{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token"}},
		{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: cluster.RootCAName}}},
		{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}}}},
	}}}}
}
