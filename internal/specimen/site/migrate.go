package site

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

const (
	versionAnnotation = "specimen.example.com/version"
	version           = "2"
)

// migrate brings a Site's ConfigMap into the present form, and then notes on the Site that this is done.
func (r *reconciler) migrate(ctx context.Context, site *Site, content *corev1.ConfigMap) error {
	if site.Annotations[versionAnnotation] == version {
		return nil
	}
	if err := r.rewriteContent(ctx, site, content); err != nil {
		if !r.MarksMigrationEarly {
			return err
		}
		ctrl.LoggerFrom(ctx).Error(err, "Cannot migrate the ConfigMap")
	}
	metav1.SetMetaDataAnnotation(&site.ObjectMeta, versionAnnotation, version)
	return r.Update(ctx, site)
}

func (r *reconciler) rewriteContent(ctx context.Context, site *Site, content *corev1.ConfigMap) error {
	if _, hasOldKey := content.Data[oldTextKey]; !hasOldKey && content.Labels[componentLabel] == component {
		return nil
	}
	if r.MigratesByRecreating {
		if err := r.discard(ctx, content); err != nil {
			return err
		}
		_, err := r.writeConfigMap(ctx, site) // If the cache still has the old one, the next reconcile creates it.
		return err
	}
	delete(content.Data, oldTextKey)
	content.Labels[componentLabel] = component
	return r.Update(ctx, content)
}
