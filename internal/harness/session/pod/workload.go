package pod

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// templateHash names the first revision of a subject's Deployment, and begins the names of later ones.
const templateHash = "kubechurn"

// Store stores a workload and its Pods, as a subject that looks for itself expects to find them. It updates the Pods
// in place.
func Store(ctx context.Context, client kubernetes.Interface, w *subject.Workload, pods []*corev1.Pod) error {
	return StoreRevision(ctx, client, w, pods, "")
}

// StoreRevision is Store for a Deployment that may have other revisions. The Pods are made first, so that no built-in
// controller makes others.
func StoreRevision(ctx context.Context, client kubernetes.Interface, w *subject.Workload, pods []*corev1.Pod, revision string) (err error) {
	own, storeOwner := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: templateHash + revision}, storeDeployment
	if w.Kind == "StatefulSet" {
		own, storeOwner = nil, storeStatefulSet
	}
	for _, pod := range pods {
		pod.Labels = labels.Merge(templateOf(w).Labels, own)
		// Should a ReplicaSet make a Pod before it has seen these, the cost has it delete that one again.
		pod.Annotations = labels.Merge(pod.Annotations, labels.Set{fakes.RunElsewhere: "true", corev1.PodDeletionCost: "1"})
		if w.Kind == "StatefulSet" {
			giveIdentity(pod, w)
		}
		if err := storePod(ctx, client, pod); err != nil {
			return fmt.Errorf("create its Pod: %w", err)
		}
	}
	owner, err := storeOwner(ctx, client, w, pods)
	if err != nil {
		return fmt.Errorf("create its %s: %w", w.Kind, err)
	}
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"ownerReferences": []any{owner}}})
	for _, pod := range pods {
		if _, err := client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// Remove undoes Store, or as much of it as succeeded.
func Remove(ctx context.Context, client kubernetes.Interface, w *subject.Workload, pods []*corev1.Pod) error {
	remove := client.AppsV1().StatefulSets(w.Namespace).Delete
	if w.Kind == "Deployment" {
		remove = client.AppsV1().Deployments(w.Namespace).Delete
	}
	if err := remove(ctx, w.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	return RemoveRevision(ctx, client, w, pods)
}

// RemoveRevision removes the Pods and their ReplicaSet, and leaves the workload.
func RemoveRevision(ctx context.Context, client kubernetes.Interface, w *subject.Workload, pods []*corev1.Pod) error {
	var results []error
	if w.Kind == "Deployment" {
		results = append(results, client.AppsV1().ReplicaSets(w.Namespace).Delete(ctx, replicaSetName(w, pods), metav1.DeleteOptions{}))
	}
	for _, pod := range pods {
		results = append(results, client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}))
	}
	return cmp.Or(slices.DeleteFunc(results, apierrors.IsNotFound)...)
}

// ClaimsOf names the claims that a StatefulSet's controller makes for these Pods. They outlive it.
func ClaimsOf(w *subject.Workload, pods []*corev1.Pod) (names []string) {
	for _, pod := range pods {
		for _, template := range w.Claims {
			names = append(names, claimName(template, pod))
		}
	}
	return names
}

func claimName(template string, pod *corev1.Pod) string { return template + "-" + pod.Name }

func hashOf(pods []*corev1.Pod) string { return pods[0].Labels[appsv1.DefaultDeploymentUniqueLabelKey] }

func replicaSetName(w *subject.Workload, pods []*corev1.Pod) string {
	return fmt.Sprintf("%.235s-%s", w.Name, cmp.Or(hashOf(pods), templateHash))
}

func storePod(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) (err error) {
	pods := client.CoreV1().Pods(pod.Namespace)
	var stored *corev1.Pod
	// The StatefulSet of an earlier installation may have made a last Pod of this name, which is about to be collected.
	if _, interruption := poll.Until(ctx, poll.After(time.Minute), func() (bool, error) {
		stored, err = pods.Create(ctx, pod, metav1.CreateOptions{})
		return !apierrors.IsAlreadyExists(err), nil
	}); interruption != nil || err != nil {
		return cmp.Or(interruption, err)
	}
	pod.Status.QOSClass = stored.Status.QOSClass
	stored.Status, stored.ResourceVersion = pod.Status, ""
	if stored, err = pods.UpdateStatus(ctx, stored, metav1.UpdateOptions{}); err == nil {
		*pod = *stored
	}
	return err
}

// templateOf fills in what the API server demands of a template, and a manifest for kubechurn alone may lack.
func templateOf(w *subject.Workload) corev1.PodTemplateSpec {
	template := w.Template.DeepCopy()
	if len(template.Labels) == 0 {
		template.Labels = map[string]string{"kubechurn.io/workload": fmt.Sprintf("%.58s-0", w.Name)}
	}
	for _, c := range containersOf(&template.Spec) {
		c.Image = cmp.Or(c.Image, "none")
	}
	return *template
}

func metadataOf(w *subject.Workload, given metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: w.Namespace, Name: w.Name, Labels: given.Labels, Annotations: labels.Merge(given.Annotations, labels.Set{fakes.RunElsewhere: "true"}),
	}
}

func storeDeployment(ctx context.Context, client kubernetes.Interface, w *subject.Workload, pods []*corev1.Pod) (*metav1.OwnerReference, error) {
	replicas := int32(len(pods))
	d, deployments := &appsv1.Deployment{}, client.AppsV1().Deployments(w.Namespace)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(w.Object, d); err != nil {
		return nil, err
	}
	d.ObjectMeta, d.Spec.Replicas, d.Spec.Template = metadataOf(w, d.ObjectMeta), &replicas, templateOf(w)
	d.Spec.Selector = cmp.Or(d.Spec.Selector, metav1.SetAsLabelSelector(d.Spec.Template.Labels))
	store := func() (*appsv1.Deployment, error) { return deployments.Create(ctx, d, metav1.CreateOptions{}) }
	if hashOf(pods) != templateHash {
		store = func() (*appsv1.Deployment, error) { return deployments.Update(ctx, d, metav1.UpdateOptions{}) }
	}
	d, err := store()
	if err != nil {
		return nil, err
	}
	d.Status = fakes.AvailableStatus(d)
	if _, err := deployments.UpdateStatus(ctx, d, metav1.UpdateOptions{}); err != nil {
		return nil, err
	}
	d.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hashOf(pods)
	set, err := client.AppsV1().ReplicaSets(w.Namespace).Create(ctx, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: replicaSetName(w, pods), Labels: d.Spec.Template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: metav1.SetAsLabelSelector(d.Spec.Template.Labels), Template: d.Spec.Template},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet")), nil
}

// giveIdentity makes the Pod one that the StatefulSet controller leaves as it is.
func giveIdentity(pod *corev1.Pod, w *subject.Workload) {
	pod.Labels[appsv1.StatefulSetPodNameLabel], pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, pod.Name, w.ServiceName
	for _, v := range pod.Spec.Volumes {
		if slices.Contains(w.Claims, v.Name) {
			v.PersistentVolumeClaim.ClaimName = claimName(v.Name, pod)
		}
	}
}

func storeStatefulSet(ctx context.Context, client kubernetes.Interface, w *subject.Workload, pods []*corev1.Pod) (*metav1.OwnerReference, error) {
	replicas := int32(len(pods))
	set := &appsv1.StatefulSet{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(w.Object, set); err != nil {
		return nil, err
	}
	set.ObjectMeta, set.Spec.Replicas, set.Spec.Template, set.Spec.Ordinals = metadataOf(w, set.ObjectMeta), &replicas, templateOf(w), nil
	set.Spec.Template.Spec.Volumes = slices.DeleteFunc(set.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool { return slices.Contains(w.Claims, v.Name) })
	set.Spec.Selector = cmp.Or(set.Spec.Selector, metav1.SetAsLabelSelector(set.Spec.Template.Labels))
	for i := range set.Spec.VolumeClaimTemplates {
		if claim := &set.Spec.VolumeClaimTemplates[i].Spec; claim.AccessModes == nil {
			claim.AccessModes, claim.Resources.Requests = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
		}
	}
	// Any other strategy would have the Pods replaced, since they bear no revision that the controller knows.
	set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	set, err := client.AppsV1().StatefulSets(w.Namespace).Create(ctx, set, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet")), nil
}
