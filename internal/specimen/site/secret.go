package site

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// keyGeneration stands for the time that it takes to make a private key.
const keyGeneration = 250 * time.Millisecond

// writeSecret creates a Secret with a generated name, unless the API server says that the Site has one. Nothing stops
// another copy of the controller from creating one between the list and the create.
func (r *reconciler) writeSecret(ctx context.Context, site *Site) error {
	if !r.GeneratesSecret {
		return nil
	}
	found := &corev1.SecretList{}
	if err := r.direct.List(ctx, found, site.selectChildren()); err != nil {
		return err
	}
	if slices.ContainsFunc(found.Items, func(secret corev1.Secret) bool { return metav1.IsControlledBy(&secret, site) }) {
		return nil
	}
	time.Sleep(keyGeneration)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, GenerateName: site.Name + "-key-", Labels: site.childLabels()}}
	if err := controllerutil.SetControllerReference(site, secret, r.Scheme()); err != nil {
		return err
	}
	if err := r.Create(ctx, secret); err != nil {
		return &writeError{secret, err}
	}
	return nil
}
