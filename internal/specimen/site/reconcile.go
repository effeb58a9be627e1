package site

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

type reconciler struct {
	client.Client
	Habits
	// direct reads without the cache.
	direct client.Reader
	// memories needs no lock, since the controller has one worker.
	memories           map[client.ObjectKey]*memory
	hadMonitorsAtStart bool
}

// memory is what this process knows of one Site, beyond what the cluster says.
type memory struct {
	site types.UID
	// pausedUntil is when a Job or Pod that failed may be replaced.
	pausedUntil time.Time
	handledJob  types.UID
	hasGivenUp  bool
}

func (r *reconciler) memoryOf(site *Site) *memory {
	key := client.ObjectKeyFromObject(site)
	if known := r.memories[key]; known == nil || known.site != site.UID {
		r.memories[key] = &memory{site: site.UID}
	}
	return r.memories[key]
}

// Reconcile brings one Site's children and status up to date, or cleans up after it.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	site := &Site{}
	if err := r.Get(ctx, request.NamespacedName, site); err != nil {
		delete(r.memories, request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if site.DeletionTimestamp != nil {
		return ctrl.Result{}, r.finalize(ctx, site)
	}
	if controllerutil.AddFinalizer(site, cleanUpFinalizer) {
		if err := r.Update(ctx, site); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	remembered := r.memoryOf(site)
	if remembered.hasGivenUp {
		return ctrl.Result{}, nil
	}
	reached, err := r.provide(ctx, site)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return ctrl.Result{}, nil
	}
	if err != nil {
		return ctrl.Result{}, r.handleError(ctx, site, err)
	}
	if err := r.report(ctx, site, reached); err != nil {
		return ctrl.Result{}, err
	}
	remembered.hasGivenUp = r.GivesUpOnCrash && reached == podCrashing
	if reached == replacing {
		return ctrl.Result{RequeueAfter: max(time.Until(remembered.pausedUntil), time.Millisecond)}, nil
	}
	return ctrl.Result{}, nil
}

// provide writes the children, and says how far the Site has got.
func (r *reconciler) provide(ctx context.Context, site *Site) (state, error) {
	if hasTheme, err := r.holdTheme(ctx, site); err != nil || !hasTheme {
		return themeMissing, err
	}
	for _, step := range []func(context.Context, *Site) error{r.writeContent, r.pruneContent, r.writeAccount, r.writeSecret, r.writeMonitor} {
		if err := step(ctx, site); err != nil {
			return "", err
		}
	}
	if time.Now().Before(r.memoryOf(site).pausedUntil) {
		return replacing, nil
	}
	if reached, err := r.runSetup(ctx, site); err != nil || reached != setUp {
		return reached, err
	}
	return r.runServer(ctx, site)
}

// handleError reports an error that leaves a child missing or out of date, and returns what is to be retried. A failed
// read or a lost race says nothing about the children, so it leaves the status alone.
func (r *reconciler) handleError(ctx context.Context, site *Site, err error) error {
	if errors.Is(err, errNameTaken) {
		reportErr := r.report(ctx, site, nameTaken)
		if r.StaysInConflict {
			return reportErr
		}
		return errors.Join(err, reportErr)
	}
	failed, isWrite := errors.AsType[*writeError](err)
	if !isWrite || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return err
	}
	if _, isContent := failed.child.(*corev1.ConfigMap); isContent && r.ReadyDespiteError {
		return errors.Join(err, r.report(ctx, site, serving))
	}
	return errors.Join(err, r.report(ctx, site, writeFailed))
}
