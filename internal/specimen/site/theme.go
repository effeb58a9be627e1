package site

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const inUseFinalizer = "specimen.example.com/in-use"

var errCacheBehind = errors.New("the Theme is used by a Site that is not yet in the cache")

func (s *Site) themeKey() client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace, Name: s.Spec.Theme}
}

// readTheme asks the API server about a Theme that the cache lacks, since it may have been created just before the Site.
func (r *reconciler) readTheme(ctx context.Context, site *Site) (*Theme, error) {
	theme := &Theme{}
	err := r.Get(ctx, site.themeKey(), theme)
	if apierrors.IsNotFound(err) {
		err = r.direct.Get(ctx, site.themeKey(), theme)
	}
	return theme, err
}

// holdTheme puts a finalizer on the Site's Theme. A Theme that was deleted before it could be held counts as missing.
func (r *reconciler) holdTheme(ctx context.Context, site *Site) (hasTheme bool, err error) {
	theme, err := r.readTheme(ctx, site)
	switch {
	case err != nil:
		return false, client.IgnoreNotFound(err)
	case r.CleanUpNeedsTheme || !controllerutil.AddFinalizer(theme, inUseFinalizer):
		return true, nil
	case theme.DeletionTimestamp != nil:
		return false, nil
	}
	return true, r.Update(ctx, theme)
}

func (r *reconciler) sitesOf(ctx context.Context, theme client.Object) []ctrl.Request {
	users, err := usersOf(ctx, r, theme)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list Sites")
	}
	return users
}

func usersOf(ctx context.Context, from client.Reader, theme client.Object) (users []ctrl.Request, err error) {
	sites := &siteList{}
	if err := from.List(ctx, sites, client.InNamespace(theme.GetNamespace())); err != nil {
		return nil, err
	}
	for _, site := range sites.Items {
		if site.Spec.Theme == theme.GetName() {
			users = append(users, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&site)})
		}
	}
	return users, nil
}

// themeReleaser takes the finalizer off each Theme that no Site uses.
type themeReleaser struct {
	client.Client
	direct client.Reader
}

// Reconcile asks the API server before it lets go, since another copy of the controller may have seen a newer Site.
func (r *themeReleaser) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	theme := &Theme{}
	if err := r.Get(ctx, request.NamespacedName, theme); err != nil || !controllerutil.RemoveFinalizer(theme, inUseFinalizer) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if users, err := usersOf(ctx, r, theme); err != nil || len(users) > 0 {
		return ctrl.Result{}, err
	}
	users, err := usersOf(ctx, r.direct, theme)
	if err != nil {
		return ctrl.Result{}, err
	}
	if len(users) > 0 {
		return ctrl.Result{}, errCacheBehind
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.Update(ctx, theme))
}
