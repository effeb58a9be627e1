package site

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// writeAccount keeps the ServiceAccount of the Job and the Pod.
func (r *reconciler) writeAccount(ctx context.Context, site *Site) error {
	account := &corev1.ServiceAccount{ObjectMeta: site.child("")}
	if err := r.write(ctx, site, account, func() {}); err != nil {
		return err
	}
	if r.RecreatesEditedAccount && len(account.ImagePullSecrets) > 0 {
		return r.discard(ctx, account) // The next reconcile creates it.
	}
	return nil
}
