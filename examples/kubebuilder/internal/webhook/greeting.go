// Package webhook fills in a Greeting's salutation, and keeps Greetings out of namespaces that are no tenants.
package webhook

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	greeterv1 "github.com/kubechurn/kubechurn/examples/kubebuilder/internal/api/v1"
)

// +kubebuilder:webhook:path=/mutate-greeter-example-com-v1-greeting,mutating=true,failurePolicy=fail,sideEffects=None,groups=greeter.example.com,resources=greetings,verbs=create;update,versions=v1,name=default.greeter.example.com,admissionReviewVersions=v1
// +kubebuilder:webhook:path=/validate-greeter-example-com-v1-greeting,mutating=false,failurePolicy=fail,sideEffects=None,groups=greeter.example.com,resources=greetings,verbs=create,versions=v1,name=validate.greeter.example.com,admissionReviewVersions=v1

type hooks struct{ client.Reader }

// Setup adds both webhooks to the manager.
func Setup(manager ctrl.Manager) error {
	h := hooks{manager.GetClient()}
	return ctrl.NewWebhookManagedBy(manager, &greeterv1.Greeting{}).WithDefaulter(h).WithValidator(h).Complete()
}

func (hooks) Default(_ context.Context, greeting *greeterv1.Greeting) error {
	greeting.Spec.Salutation = cmp.Or(greeting.Spec.Salutation, "Hello")
	return nil
}

func (h hooks) ValidateCreate(ctx context.Context, greeting *greeterv1.Greeting) (admission.Warnings, error) {
	var namespace corev1.Namespace
	if err := h.Get(ctx, client.ObjectKey{Name: greeting.Namespace}, &namespace); err != nil {
		return nil, err
	}
	if namespace.Labels[greeterv1.TenantLabel] != "true" {
		return nil, fmt.Errorf("%s is no tenant", namespace.Name)
	}
	return nil, nil
}

func (hooks) ValidateUpdate(_ context.Context, _, _ *greeterv1.Greeting) (admission.Warnings, error) {
	return nil, nil
}

func (hooks) ValidateDelete(context.Context, *greeterv1.Greeting) (admission.Warnings, error) {
	return nil, nil
}
