package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const heartbeatPeriod = 3 * time.Second

var errStale = errors.New("the cached App is out of date")

func (a app) child(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: a.GetNamespace(), Name: a.GetName() + suffix}
}

func (r *reconciler) provide(ctx context.Context, a app) error {
	if err := r.writeSecrets(ctx, a); err != nil {
		return err
	}
	if err := r.writeDeployment(ctx, a); err != nil {
		return err
	}
	sizeBefore, err := r.writeSettings(ctx, a)
	lastSeen, wasSeen := r.sizes[client.ObjectKeyFromObject(a)]
	seemsUnchanged := r.ResizesOnlyAtChange && sizeBefore == strconv.Itoa(a.Size) || r.GrowsOnlyByEvent && (!wasSeen || lastSeen == a.Size)
	if err != nil || sizeBefore != "" && seemsUnchanged {
		return err
	}
	return r.writeClaims(ctx, a)
}

// write creates or updates a child. It refuses that of an earlier App of the same name, which the garbage collector deletes.
func (r *reconciler) write(ctx context.Context, a app, child client.Object, fill func()) (controllerutil.OperationResult, error) {
	return controllerutil.CreateOrUpdate(ctx, r, child, func() error {
		if owner := metav1.GetControllerOf(child); owner != nil && owner.UID != a.GetUID() {
			return &controllerutil.AlreadyOwnedError{Object: child, Owner: *owner}
		}
		fill()
		return controllerutil.SetControllerReference(a.Unstructured, child, r.Scheme())
	})
}

func (r *reconciler) writeSecrets(ctx context.Context, a app) error {
	for _, suffix := range []string{"-admin", "-cert", "-key"} {
		done, err := r.write(ctx, a, &corev1.Secret{ObjectMeta: a.child(suffix)}, func() {})
		if err != nil || r.PairsSecrets && suffix == "-cert" && done != controllerutil.OperationResultCreated {
			return err
		}
	}
	return nil
}

func (r *reconciler) writeSettings(ctx context.Context, a app) (sizeBefore string, err error) {
	settings := &corev1.ConfigMap{ObjectMeta: a.child("")}
	_, err = r.write(ctx, a, settings, func() {
		data := map[string]string{}
		if sizeBefore = settings.Data["size"]; r.SettingsOnlyGrow {
			maps.Copy(data, settings.Data)
		}
		if before, _ := strconv.Atoi(sizeBefore); r.RefusesToShrink {
			a.Size = max(a.Size, before)
		}
		maps.Copy(data, a.Settings)
		data["text"], data["size"] = a.Text, strconv.Itoa(a.Size)
		if a.TLS != nil && (a.TLS.SecretName != nil || r.AssumesSecretName) {
			data["tls"] = *a.TLS.SecretName
		}
		if settings.Data = data; r.BeatsHeart {
			metav1.SetMetaDataAnnotation(&settings.ObjectMeta, "example.com/alive", time.Now().Truncate(heartbeatPeriod).Format(time.RFC3339))
		}
	})
	return sizeBefore, err
}

func (r *reconciler) writeDeployment(ctx context.Context, a app) error {
	deployment, labels := &appsv1.Deployment{ObjectMeta: a.child("")}, map[string]string{"app": a.GetName()}
	_, err := r.write(ctx, a, deployment, func() {
		template := &deployment.Spec.Template
		if deployment.UID == "" {
			deployment.Spec.Replicas, deployment.Spec.Selector = new(int32), metav1.SetAsLabelSelector(labels)
			template.Labels, template.Spec.Containers = labels, []corev1.Container{{Name: "app", Image: "app"}}
		}
		container := &template.Spec.Containers[0]
		if !slices.Equal(container.Args, a.Args) || r.TellsEmptyFromNone && !reflect.DeepEqual(container.Args, a.Args) {
			container.Args = a.Args
			metav1.SetMetaDataAnnotation(&template.ObjectMeta, "example.com/restarted", time.Now().Format(time.RFC3339Nano))
		}
		if r.SaltsEachStart {
			metav1.SetMetaDataAnnotation(&template.ObjectMeta, "example.com/salt", r.salt)
		}
		if r.StampsEachReconcile {
			metav1.SetMetaDataAnnotation(&template.ObjectMeta, "example.com/synced", time.Now().Format(time.RFC3339))
		}
	})
	return err
}

func (r *reconciler) writeClaims(ctx context.Context, a app) error {
	claims, labels := &corev1.PersistentVolumeClaimList{}, map[string]string{"app": string(a.GetUID())}
	if err := r.List(ctx, claims, client.InNamespace(a.GetNamespace()), client.MatchingLabels(labels)); err != nil {
		return err
	}
	claims.Items = slices.DeleteFunc(claims.Items, func(claim corev1.PersistentVolumeClaim) bool { return !metav1.IsControlledBy(&claim, a) })
	for member := range a.Size {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: a.child(fmt.Sprint("-", member))}
		claims.Items = slices.DeleteFunc(claims.Items, func(other corev1.PersistentVolumeClaim) bool { return other.Name == claim.Name })
		if _, err := r.write(ctx, a, claim, func() {
			if claim.UID == "" {
				claim.Labels, claim.Spec = labels, corev1.PersistentVolumeClaimSpec{
					AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: new(""),
					Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
				}
			}
		}); err != nil {
			return err
		}
	}
	if len(claims.Items) == 0 || r.KeepsClaims || r.RefusesToShrink {
		return nil
	}
	return r.deleteClaims(ctx, a, claims.Items)
}

// deleteClaims first makes sure of the size, since a claim's data cannot be brought back.
func (r *reconciler) deleteClaims(ctx context.Context, a app, claims []corev1.PersistentVolumeClaim) error {
	if !r.TrustsCachedSize {
		if current, err := read(ctx, r.direct, client.ObjectKeyFromObject(a)); err != nil || current.Size != a.Size {
			return errors.Join(err, errStale)
		}
	}
	for _, claim := range claims {
		if claim.DeletionTimestamp != nil {
			continue
		}
		if err := r.Delete(ctx, &claim, client.Preconditions{UID: &claim.UID, ResourceVersion: &claim.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
