package fakes

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Kubernetes' volume controller, its scheduler and a provisioner talk through these annotations.
const (
	wantsProvisioner = "volume.kubernetes.io/storage-provisioner"
	selectedNode     = "volume.kubernetes.io/selected-node"
	provisionedBy    = "pv.kubernetes.io/provisioned-by"
)

// driver names the fake storage system.
const driver = "fake.kubechurn.io"

// provisioner stands in for the storage driver of every StorageClass. It makes, grows and deletes volumes.
// kube-controller-manager asks for them, and binds them to their claims.
type provisioner struct {
	client          kubernetes.Interface
	terminating     func(namespace string) bool
	claims, volumes cache.Store
}

func createDefaultClass(ctx context.Context, client kubernetes.Interface) error {
	_, err := client.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "kubechurn", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: driver, AllowVolumeExpansion: new(true),
	}, metav1.CreateOptions{})
	return ignoreAlreadyExists(err)
}

// startProvisioner also passes each claim that is made or changed to observe.
func startProvisioner(run *runner, client kubernetes.Interface, terminating func(string) bool, observe func(*corev1.PersistentVolumeClaim)) *provisioner {
	p := &provisioner{client: client, terminating: terminating}
	claimQueue, volumeQueue := newQueue[string](run), newQueue[string](run)
	var claims, volumes cache.Controller
	p.claims, claims = newInformer(client.CoreV1().PersistentVolumeClaims(""), &corev1.PersistentVolumeClaim{}, func(_, after *corev1.PersistentVolumeClaim) {
		if after != nil {
			claimQueue.Add(cache.MetaObjectToName(after).String())
			observe(after)
		}
	})
	p.volumes, volumes = newInformer(client.CoreV1().PersistentVolumes(), &corev1.PersistentVolume{}, func(_, after *corev1.PersistentVolume) {
		if after != nil {
			volumeQueue.Add(after.Name)
		}
	})
	run.inform(claims)
	run.inform(volumes)
	work(run, claimQueue, p.syncClaim)
	work(run, volumeQueue, p.syncVolume)
	return p
}

func (p *provisioner) claim(key string) *corev1.PersistentVolumeClaim {
	item, _, _ := p.claims.GetByKey(key)
	claim, _ := item.(*corev1.PersistentVolumeClaim)
	return claim
}

// awaitClaims reports whether the Pod's claims are bound. Like the scheduler, it names a Node for those that wait for
// their first user.
func (p *provisioner) awaitClaims(ctx context.Context, pod *corev1.Pod) (areBound bool, err error) {
	areBound = true
	for _, name := range claimsOf(pod) {
		claim := p.claim(pod.Namespace + "/" + name)
		if claim == nil || claim.DeletionTimestamp != nil {
			return false, nil
		}
		if claim.Status.Phase == corev1.ClaimBound {
			continue
		}
		if areBound = false; claim.Annotations[wantsProvisioner]+claim.Annotations[selectedNode] != "" {
			continue
		}
		class, err := p.classOf(ctx, claim)
		if class != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, selectedNode, nodeFor(pod))
			_, err = p.client.CoreV1().PersistentVolumeClaims(pod.Namespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		if err != nil {
			return false, err
		}
	}
	return areBound, nil
}

// classOf returns nil for a claim that names no class.
func (p *provisioner) classOf(ctx context.Context, claim *corev1.PersistentVolumeClaim) (*storagev1.StorageClass, error) {
	name := claim.Annotations[corev1.BetaStorageClassAnnotation]
	if name == "" && claim.Spec.StorageClassName != nil {
		name = *claim.Spec.StorageClassName
	}
	if name == "" {
		return nil, nil
	}
	class, err := p.client.StorageV1().StorageClasses().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return class, nil
}

func (p *provisioner) syncClaim(ctx context.Context, key string) error {
	switch claim := p.claim(key); {
	case claim == nil || claim.DeletionTimestamp != nil || p.terminating(claim.Namespace):
	case claim.Spec.VolumeName == "" && claim.Annotations[wantsProvisioner] != "":
		return p.provision(ctx, claim)
	case claim.Status.Phase == corev1.ClaimBound && claim.Spec.Resources.Requests.Storage().Cmp(*claim.Status.Capacity.Storage()) > 0:
		return ignoreNotFound(p.grow(ctx, claim.DeepCopy()))
	}
	return nil
}

func (p *provisioner) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	class, err := p.classOf(ctx, claim)
	if class == nil {
		return err
	}
	name := "pvc-" + string(claim.UID)
	_, err = p.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedBy: class.Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode, VolumeAttributesClassName: claim.Spec.VolumeAttributesClassName,
			StorageClassName: class.Name, PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
		},
	}, metav1.CreateOptions{})
	return ignoreAlreadyExists(err)
}

func (p *provisioner) grow(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	size := claim.Spec.Resources.Requests.Storage()
	patch := fmt.Appendf(nil, `{"spec":{"capacity":{"storage":%q}}}`, size)
	if _, err := p.client.CoreV1().PersistentVolumes().Patch(ctx, claim.Spec.VolumeName, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	claim.Status.Capacity = corev1.ResourceList{corev1.ResourceStorage: *size}
	_, err := p.client.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return err
}

func (p *provisioner) syncVolume(ctx context.Context, name string) error {
	item, _, _ := p.volumes.GetByKey(name)
	v, _ := item.(*corev1.PersistentVolume)
	if v == nil || !isFake(v) || v.DeletionTimestamp != nil || v.Status.Phase != corev1.VolumeReleased ||
		v.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	return ignoreNotFound(p.client.CoreV1().PersistentVolumes().Delete(ctx, name, metav1.DeleteOptions{}))
}

func isFake(v *corev1.PersistentVolume) bool { return v.Spec.CSI != nil && v.Spec.CSI.Driver == driver }

func ignoreAlreadyExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
