// Package controller keeps a ConfigMap for each Greeting in a tenant.
package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	greeterv1 "github.com/kubechurn/kubechurn/examples/kubebuilder/internal/api/v1"
)

// +kubebuilder:rbac:groups=greeter.example.com,resources=greetings,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update

type reconciler struct{ client.Client }

// Setup adds the controller to the manager.
func Setup(manager ctrl.Manager) error {
	r := reconciler{manager.GetClient()}
	return ctrl.NewControllerManagedBy(manager).
		For(&greeterv1.Greeting{}).
		Owns(&corev1.ConfigMap{}).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(r.greetingsIn)).
		Complete(r)
}

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var namespace corev1.Namespace
	if err := r.Get(ctx, client.ObjectKey{Name: request.Namespace}, &namespace); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if namespace.Labels[greeterv1.TenantLabel] != "true" || namespace.DeletionTimestamp != nil {
		return ctrl.Result{}, nil
	}
	var greeting greeterv1.Greeting
	if err := r.Get(ctx, request.NamespacedName, &greeting); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	card := &corev1.ConfigMap{ObjectMeta: ctrl.ObjectMeta{Namespace: greeting.Namespace, Name: greeting.Name + "-card"}}
	_, err := ctrl.CreateOrUpdate(ctx, r, card, func() error {
		card.Data = map[string]string{"text": greeting.Spec.Salutation + ", " + greeting.Spec.Recipient}
		return ctrl.SetControllerReference(&greeting, card, r.Scheme())
	})
	return ctrl.Result{}, err
}

// greetingsIn picks up the Greetings that were left in a namespace which joins again.
func (r reconciler) greetingsIn(ctx context.Context, namespace client.Object) (requests []ctrl.Request) {
	var greetings greeterv1.GreetingList
	if err := r.List(ctx, &greetings, client.InNamespace(namespace.GetName())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list Greetings")
	}
	for _, greeting := range greetings.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&greeting)})
	}
	return requests
}
