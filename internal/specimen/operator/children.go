package operator

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// labelsOf tells a Database's children from those of an earlier one of its name.
func labelsOf(db *unstructured.Unstructured) map[string]string {
	return map[string]string{"database": string(db.GetUID())}
}

func (o *operator) makeChildren(ctx context.Context, db *unstructured.Unstructured) (*appsv1.StatefulSet, error) {
	named, own := metav1.ObjectMeta{Namespace: db.GetNamespace(), Name: db.GetName()}, labelsOf(db)
	service := &corev1.Service{ObjectMeta: named}
	if _, err := controllerutil.CreateOrUpdate(ctx, o, service, func() error {
		if service.UID == "" {
			service.Spec = corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: own}
		}
		text, _, _ := unstructured.NestedString(db.Object, "spec", "text")
		metav1.SetMetaDataLabel(&service.ObjectMeta, "text", text)
		return o.own(db, service)
	}); err != nil {
		return nil, err
	}
	set := &appsv1.StatefulSet{ObjectMeta: named}
	done, err := controllerutil.CreateOrUpdate(ctx, o, set, func() error {
		if set.UID == "" {
			set.Spec = statefulSetOf(db)
		}
		return o.own(db, set)
	})
	if o.InitialisesOnlyWhatItMade && done == controllerutil.OperationResultCreated {
		o.made[db.GetUID()] = true
	}
	return set, err
}

// own refuses the child of an earlier Database. The garbage collector deletes that, and its event brings the new one back.
func (o *operator) own(db *unstructured.Unstructured, child client.Object) error {
	if owner := metav1.GetControllerOf(child); owner != nil && owner.UID != db.GetUID() {
		return &controllerutil.AlreadyOwnedError{Object: child, Owner: *owner}
	}
	return controllerutil.SetControllerReference(db, child, o.Scheme())
}

func statefulSetOf(db *unstructured.Unstructured) appsv1.StatefulSetSpec {
	return appsv1.StatefulSetSpec{
		ServiceName: db.GetName(), Selector: metav1.SetAsLabelSelector(labelsOf(db)),
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(db)}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "database", Image: "database"}}},
		},
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		}}},
	}
}

var errNotYet = errors.New("the StatefulSet has only just been deleted")

// deleteClaims first ends the StatefulSet, whose controller would otherwise make a claim that it has not made yet.
func (o *operator) deleteClaims(ctx context.Context, db *unstructured.Unstructured) error {
	set := &appsv1.StatefulSet{}
	err := o.direct.Get(ctx, client.ObjectKeyFromObject(db), set)
	if err == nil && metav1.IsControlledBy(set, db) {
		if err := o.Delete(ctx, set, client.Preconditions{UID: &set.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
		return errNotYet
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// The name spares another's claim with the same labels, and the labels spare another's claim of the same name.
	named := client.MatchingFields{"metadata.name": "data-" + db.GetName() + "-0"}
	if err := o.DeleteAllOf(ctx, &corev1.PersistentVolumeClaim{}, client.InNamespace(db.GetNamespace()), client.MatchingLabels(labelsOf(db)), named); !o.IgnoresFailedDelete {
		return err
	}
	return nil
}
