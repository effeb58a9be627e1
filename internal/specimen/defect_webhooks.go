package specimen

import (
	"context"
	"errors"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// keepsContent applies its rule for new inputs to deletions too, and a Terminating namespace is no tenant.
func keepsContent(c *controller) {
	c.beforeDelete("configmaps", func(ctx context.Context, r *admissionv1.AdmissionRequest) error {
		ns, err := c.client.CoreV1().Namespaces().Get(ctx, r.Namespace, metav1.GetOptions{})
		if err == nil && !isTenant(ns) {
			return errors.New("it is no tenant")
		}
		return err
	})
}

// keepsNamespace takes being a tenant for having inputs.
func keepsNamespace(c *controller) {
	c.beforeDelete("namespaces", func(_ context.Context, r *admissionv1.AdmissionRequest) error {
		if c.tenant(r.Name) != nil {
			return errors.New("delete its inputs first")
		}
		return nil
	})
}

// keepsInputs takes every input to be in use.
func keepsInputs(c *controller) {
	c.beforeDelete("configmaps", func(context.Context, *admissionv1.AdmissionRequest) error { return errors.New("it is in use") })
}
