// Package app is a specimen whose input has a schema, and changes. It serves every namespace. For each App it keeps a
// ConfigMap of its settings, three Secrets, a claim for each member, and a Deployment without replicas.
package app

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Habits say how a variant differs from the plain one.
type Habits struct {
	// These three are correct.
	RefusesToShrink, KeepsClaims, BeatsHeart bool

	// SettingsOnlyGrow leaves a key in the ConfigMap that the App no longer has.
	SettingsOnlyGrow bool
	// ResizesOnlyAtChange touches the claims only in the reconcile that writes the new size to the ConfigMap.
	ResizesOnlyAtChange bool
	// GrowsOnlyByEvent touches the claims only of an App that this process has seen at another size.
	GrowsOnlyByEvent bool
	// TrustsCachedSize deletes claims without asking the API server for the App's size.
	TrustsCachedSize bool
	// PairsSecrets takes the second Secret for proof of the third.
	PairsSecrets bool
	// DropsUnknownNamespace gives up on an App whose namespace is not in its cache.
	DropsUnknownNamespace bool
	// DropsFailedRead takes a read that failed for the end of the work, and LeaksAtFailedRead leaves a goroutine behind.
	DropsFailedRead, LeaksAtFailedRead bool
	// AssumesSecretName does not expect tls without secretName.
	AssumesSecretName bool
	// TellsEmptyFromNone rewrites the Deployment for as long as its arguments are none, where they should be an empty list.
	TellsEmptyFromNone bool
	// SaltsEachStart and StampsEachReconcile put something in the Pod template that does not come from the App.
	SaltsEachStart, StampsEachReconcile bool
}

type spec struct {
	Text     string            `json:"text"`
	Size     int               `json:"size"`
	Settings map[string]string `json:"settings"`
	Args     []string          `json:"args"`
	TLS      *struct {
		SecretName *string `json:"secretName"`
	} `json:"tls"`
}

// app is an App, with its spec decoded.
type app struct {
	*unstructured.Unstructured
	spec
}

type reconciler struct {
	client.Client
	Habits
	// direct reads without the cache.
	direct client.Reader
	// life ends with the process, and salt differs in each.
	life context.Context
	salt string
	// sizes holds the size of each App when this process last reconciled it.
	sizes map[client.ObjectKey]int
}

// Run runs the controller until ctx ends. It serves pprof at that address.
func Run(ctx context.Context, config *rest.Config, pprofAddress string, habits Habits) error {
	ctrl.SetLogger(klog.Background())
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Metrics: metrics.Options{BindAddress: "0"}, PprofBindAddress: pprofAddress, Client: client.Options{Cache: &client.CacheOptions{Unstructured: true}},
	})
	if err != nil {
		return err
	}
	if _, err := manager.GetCache().GetInformer(ctx, &corev1.Namespace{}); err != nil {
		return err
	}
	r := &reconciler{Client: manager.GetClient(), Habits: habits, direct: manager.GetAPIReader(), life: ctx, salt: rand.String(8), sizes: map[client.ObjectKey]int{}}
	if err := ctrl.NewControllerManagedBy(manager).For(newApp()).
		Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).Owns(&corev1.PersistentVolumeClaim{}).Owns(&appsv1.Deployment{}).Complete(r); err != nil {
		return err
	}
	return manager.Start(ctx)
}

func newApp() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "specimen.example.com/v1", "kind": "App"}}
}

func read(ctx context.Context, from client.Reader, key client.ObjectKey) (a app, err error) {
	a.Unstructured = newApp()
	if err := from.Get(ctx, key, a.Unstructured); err != nil {
		return a, err
	}
	fields, _ := a.Object["spec"].(map[string]any)
	return a, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &a.spec)
}

// Reconcile runs on one goroutine.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	a, err := read(ctx, r, request.NamespacedName)
	if err != nil {
		delete(r.sizes, request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.awaitNamespace(ctx, a); err != nil {
		return ctrl.Result{}, unless(r.DropsUnknownNamespace, err)
	}
	if err := r.readQuota(ctx, a); err != nil {
		return ctrl.Result{}, unless(r.DropsFailedRead, err)
	}
	if err := r.provide(ctx, a); err != nil {
		return ctrl.Result{}, unless(apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause), err)
	}
	if r.sizes[request.NamespacedName] = a.Size; r.BeatsHeart {
		return ctrl.Result{RequeueAfter: heartbeatPeriod}, nil
	}
	return ctrl.Result{}, nil
}

func unless(isDropped bool, err error) error {
	if isDropped {
		return nil
	}
	return err
}

// awaitNamespace gives the cache a moment, which is enough unless it lags.
func (r *reconciler) awaitNamespace(ctx context.Context, a app) error {
	return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, 400*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err := r.Get(ctx, client.ObjectKey{Name: a.GetNamespace()}, &corev1.Namespace{})
		return err == nil, client.IgnoreNotFound(err)
	})
}

// readQuota stands for any read that bypasses the cache.
func (r *reconciler) readQuota(ctx context.Context, a app) error {
	err := r.direct.List(ctx, &corev1.ResourceQuotaList{}, client.InNamespace(a.GetNamespace()))
	if err != nil && r.LeaksAtFailedRead {
		go func() { <-r.life.Done() }()
	}
	return err
}
