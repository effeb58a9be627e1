package site

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const cleanUpFinalizer = "specimen.example.com/clean-up"

// finalize cleans up after a deleted Site, and then lets it go.
func (r *reconciler) finalize(ctx context.Context, site *Site) error {
	if !controllerutil.RemoveFinalizer(site, cleanUpFinalizer) {
		return nil
	}
	if r.WaitsForThemeToGo {
		if theme, err := r.readTheme(ctx, site); client.IgnoreNotFound(err) != nil || err == nil && theme.DeletionTimestamp == nil {
			return err
		}
	}
	if err := r.cleanUp(ctx, site); err != nil {
		return err
	}
	if r.ClearsFinalizers {
		site.Finalizers = nil
	}
	return client.IgnoreNotFound(r.Update(ctx, site))
}

// cleanUp deletes the Site's ConfigMaps. The garbage collector deletes its other children.
func (r *reconciler) cleanUp(ctx context.Context, site *Site) error {
	if r.CleanUpNeedsTheme {
		if _, err := r.readTheme(ctx, site); err != nil {
			return err
		}
	}
	switch {
	case r.CleansUpByName:
		return client.IgnoreNotFound(r.Delete(ctx, &corev1.ConfigMap{ObjectMeta: site.child("")}))
	case r.DeletesNamespace:
		return client.IgnoreNotFound(r.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: site.Namespace}}))
	}
	return r.deleteConfigMaps(ctx, site, "")
}
