package specimen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// admitting serves a webhook that keeps inputs out of namespaces which are no tenants. It judges by its cache.
func admitting(c *controller) {
	c.admit = func(_ context.Context, r *admissionv1.AdmissionRequest) error {
		if r.Operation == admissionv1.Create && c.tenant(r.Namespace) == nil {
			return fmt.Errorf("%s is no tenant", r.Namespace)
		}
		return nil
	}
	server := &http.Server{Addr: c.settings.webhook, Handler: http.HandlerFunc(c.review), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(c.ctx, func() { _ = server.Close() })
	c.group.Go(func() {
		c.stop(server.ListenAndServeTLS(filepath.Join(c.settings.certificates, "tls.crt"), filepath.Join(c.settings.certificates, "tls.key")))
	})
}

func (c *controller) review(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if err := c.admit(r.Context(), review.Request); err != nil {
		review.Response.Allowed, review.Response.Result = false, &metav1.Status{Message: err.Error()}
	}
	_ = json.NewEncoder(w).Encode(review)
}

// beforeDelete adds a rule for the deletions of one resource.
func (c *controller) beforeDelete(resource string, rule func(context.Context, *admissionv1.AdmissionRequest) error) {
	admit := c.admit
	c.admit = func(ctx context.Context, r *admissionv1.AdmissionRequest) error {
		if r.Operation == admissionv1.Delete && r.Resource.Resource == resource {
			return rule(ctx, r)
		}
		return admit(ctx, r)
	}
}

// guarding lets a namespace go only once its inputs have.
func guarding(c *controller) {
	c.beforeDelete("namespaces", func(ctx context.Context, r *admissionv1.AdmissionRequest) error {
		inputs, err := c.client.CoreV1().ConfigMaps(r.Name).List(ctx, metav1.ListOptions{LabelSelector: echoLabel + "=input"})
		if err == nil && len(inputs.Items) > 0 {
			return errors.New("delete its inputs first")
		}
		return err
	})
}
