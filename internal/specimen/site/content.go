package site

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	textKey = "text"
	// Only the release before writes oldTextKey, and only the present one sets componentLabel.
	oldTextKey     = "body"
	componentLabel = "app.kubernetes.io/component"
	component      = "content"
)

// writeContent keeps the ConfigMap with the Site's text.
func (r *reconciler) writeContent(ctx context.Context, site *Site) error {
	content, err := r.writeConfigMap(ctx, site)
	if err != nil || r.Previous {
		return err
	}
	return r.migrate(ctx, site, content)
}

// writeConfigMap gives a new ConfigMap this release's form, and leaves an existing one in the form that it has. So the
// release before undoes no migration while both run.
func (r *reconciler) writeConfigMap(ctx context.Context, site *Site) (*corev1.ConfigMap, error) {
	content := &corev1.ConfigMap{ObjectMeta: site.child("")}
	return content, r.write(ctx, site, content, func() {
		isNew := !metav1.IsControlledBy(content, site)
		_, hasOldKey := content.Data[oldTextKey]
		if content.UID == "" || r.OverwritesData || content.Data == nil && !r.AssumesData {
			content.Data = map[string]string{}
		}
		content.Data[textKey] = site.Spec.Text
		if r.Previous && (isNew || hasOldKey) {
			content.Data[oldTextKey] = site.Spec.Text
		}
		if !r.Previous && isNew {
			content.Labels[componentLabel] = component
		}
	})
}

// pruneContent deletes the Site's ConfigMaps other than the one that it needs.
func (r *reconciler) pruneContent(ctx context.Context, site *Site) error {
	return r.deleteConfigMaps(ctx, site, site.Name)
}

func (r *reconciler) deleteConfigMaps(ctx context.Context, site *Site, except string) error {
	found := &corev1.ConfigMapList{}
	if err := r.List(ctx, found, site.selectChildren()); err != nil {
		return err
	}
	for _, content := range found.Items {
		if content.Name != except && (r.PrunesByLabel || metav1.IsControlledBy(&content, site)) {
			if err := r.discard(ctx, &content); err != nil {
				return err
			}
		}
	}
	return nil
}
