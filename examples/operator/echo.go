package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const echoLabel = "echo"

// newEchoController returns a controller over one tenant's cache. The manager does not run it, because a manager
// cannot stop a controller singly.
func newEchoController(manager ctrl.Manager, objects cache.Cache) (controller.Controller, error) {
	cached, err := client.New(manager.GetConfig(), client.Options{
		HTTPClient: manager.GetHTTPClient(),
		Scheme:     manager.GetScheme(),
		Mapper:     manager.GetRESTMapper(),
		Cache:      &client.CacheOptions{Reader: objects},
	})
	if err != nil {
		return nil, err
	}
	// All tenants share one name: it labels metrics that controller-runtime never drops.
	echoes, err := controller.NewUnmanaged("echo", controller.Options{
		Reconciler:         &echoReconciler{cached},
		Logger:             manager.GetLogger(),
		SkipNameValidation: new(true),
	})
	if err != nil {
		return nil, err
	}
	if err := echoes.Watch(source.Kind[client.Object](objects, &corev1.ConfigMap{}, &handler.EnqueueRequestForObject{})); err != nil {
		return nil, err
	}
	toOwner := handler.EnqueueRequestForOwner(manager.GetScheme(), manager.GetRESTMapper(), &corev1.ConfigMap{})
	return echoes, echoes.Watch(source.Kind[client.Object](objects, &corev1.Secret{}, toOwner))
}

type echoReconciler struct{ client.Client }

// Reconcile keeps an input's Secret equal to it. The garbage collector removes the Secret with its owner.
func (r *echoReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var input corev1.ConfigMap
	if err := r.Get(ctx, request.NamespacedName, &input); err != nil || input.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	echo := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: input.Namespace, Name: input.Name + "-echo"}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, echo, func() error {
		metav1.SetMetaDataLabel(&echo.ObjectMeta, echoLabel, "output")
		echo.Data = map[string][]byte{}
		for key, value := range input.Data {
			echo.Data[key] = []byte(value)
		}
		return ctrl.SetControllerReference(&input, echo, r.Scheme())
	})
	return ctrl.Result{}, err
}
