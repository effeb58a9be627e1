// Package operator is a specimen of the most common shape: it serves every namespace, and turns a Database into a
// Service and a StatefulSet with a claim. Once that is ready it initialises the Pod, calls the Service, and reports Ready.
// It runs in a Pod.
package operator

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Mistakes are what a defective operator does wrong. None shows before a Database is ready.
type Mistakes struct {
	// InitialisesOnce does not try a failed initialisation again.
	InitialisesOnce bool
	// InitialisesOnlyWhatItMade takes a StatefulSet whose create it did not see succeed for one that is initialised.
	InitialisesOnlyWhatItMade bool
	// IgnoresFailedDelete lets a Database go although its claim could not be deleted.
	IgnoresFailedDelete bool
	// KeepsMonitors never stops the goroutine that monitors a Database.
	KeepsMonitors bool
}

const finalizer = "example.com/claims"

type operator struct {
	client.Client
	Mistakes
	config *rest.Config
	// direct reads without the cache.
	direct client.Reader
	// life ends with the process. monitors holds the function that stops each Database's monitor, by its name.
	life     context.Context
	monitors sync.Map
	// tried holds each Database whose initialisation failed, and made each whose StatefulSet this process has created.
	tried, made map[types.UID]bool
}

// Run runs the operator until ctx ends.
func Run(ctx context.Context, config *rest.Config, mistakes Mistakes) error {
	ctrl.SetLogger(klog.Background())
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Metrics: metrics.Options{BindAddress: "0"}, PprofBindAddress: "127.0.0.1:8080", Client: client.Options{Cache: &client.CacheOptions{Unstructured: true}},
	})
	if err != nil {
		return err
	}
	o := &operator{Client: manager.GetClient(), Mistakes: mistakes, config: config, direct: manager.GetAPIReader(), life: ctx, tried: map[types.UID]bool{}, made: map[types.UID]bool{}}
	if err := ctrl.NewControllerManagedBy(manager).For(newDatabase()).Owns(&appsv1.StatefulSet{}).Owns(&corev1.Service{}).Complete(o); err != nil {
		return err
	}
	return manager.Start(ctx)
}

func newDatabase() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "specimen.example.com/v1", "kind": "Database"}}
}

// Reconcile runs on one goroutine.
func (o *operator) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	db := newDatabase()
	err := o.Get(ctx, request.NamespacedName, db)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if err == nil && db.GetDeletionTimestamp() == nil {
		return ctrl.Result{}, o.provide(ctx, db)
	}
	if stop, isRunning := o.monitors.LoadAndDelete(request.NamespacedName); isRunning && !o.KeepsMonitors {
		stop.(context.CancelFunc)()
	}
	if err != nil {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, o.finalize(ctx, db)
}

func (o *operator) provide(ctx context.Context, db *unstructured.Unstructured) error {
	if controllerutil.AddFinalizer(db, finalizer) {
		if err := o.Update(ctx, db); err != nil {
			return err
		}
	}
	set, err := o.makeChildren(ctx, db)
	if err != nil || set.Status.ReadyReplicas == 0 {
		return err
	}
	o.monitor(client.ObjectKeyFromObject(db))
	if db.Object["status"] != nil || o.tried[db.GetUID()] {
		return nil
	}
	if err := o.initialise(ctx, db); err != nil {
		if o.InitialisesOnce {
			o.tried[db.GetUID()] = true
		}
		return err
	}
	db.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "True"}}}
	return o.Status().Update(ctx, db)
}

func (o *operator) monitor(name types.NamespacedName) {
	if _, isRunning := o.monitors.Load(name); !isRunning {
		ctx, stop := context.WithCancel(o.life)
		o.monitors.Store(name, stop)
		go func() { <-ctx.Done() }()
	}
}

// initialise runs a command in the Database's Pod, and then calls that Pod by its name.
func (o *operator) initialise(ctx context.Context, db *unstructured.Unstructured) error {
	if o.InitialisesOnlyWhatItMade && !o.made[db.GetUID()] {
		return nil
	}
	typed, err := kubernetes.NewForConfig(o.config)
	if err != nil {
		return err
	}
	pod := db.GetName() + "-0"
	command, err := remotecommand.NewSPDYExecutor(o.config, http.MethodPost, typed.CoreV1().RESTClient().Post().Namespace(db.GetNamespace()).
		Resource("pods").Name(pod).SubResource("exec").VersionedParams(&corev1.PodExecOptions{Command: []string{"initdb"}, Stdout: true}, scheme.ParameterCodec).URL())
	if err != nil {
		return err
	}
	if err := command.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: io.Discard}); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://%s.%s.%s:8080/", pod, db.GetName(), db.GetNamespace()), nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func (o *operator) finalize(ctx context.Context, db *unstructured.Unstructured) error {
	if !controllerutil.RemoveFinalizer(db, finalizer) {
		return nil
	}
	if err := o.deleteClaims(ctx, db); err != nil {
		return err
	}
	return client.IgnoreNotFound(o.Update(ctx, db))
}
