package workload

import (
	"context"
	"log/slog"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/apiclient"
	"github.com/kubechurn/kubechurn/internal/controller/queue"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
)

// Deps is what every part needs.
type Deps struct {
	API  *apiclient.Client
	Pods *PodClient
	Log  *slog.Logger
}

// In returns a tenant's collection of a resource.
func (d Deps) In(tenant tenancy.Tenant, resource controller.Resource) apiclient.Collection {
	return d.API.In(tenant.Name(), resource.GroupVersionResource)
}

// Queue returns a work queue that ends with the tenant.
func (d Deps) Queue(tenant tenancy.Tenant, work string, reconcile func(context.Context, string) error) *queue.Queue {
	return queue.New(tenant, d.Log.With("tenant", tenant.Name(), "work", work), reconcile)
}

// Want is the Deployment that an owner should have. Without an image or replicas, it should have none.
type Want struct {
	Image    string
	Replicas int32
}

func (w Want) exists() bool { return w.Image != "" && w.Replicas > 0 }

// Rule says which objects a Keeper keeps.
type Rule[T metav1.Object] struct {
	Owners      controller.Resource
	Kind, Role  string
	WithService bool
	Want        func(owner T) Want
}

// Keeper keeps a Deployment, and perhaps a Service, for each owner in one tenant. Its keys are
// owners' names. The objects of a deleted owner are left to the garbage collector.
type Keeper[T metav1.Object] struct {
	*queue.Queue
	rule        Rule[T]
	deps        Deps
	tenant      tenancy.Tenant
	owners      tenancy.Store
	deployments tenancy.Lister[*appsv1.Deployment]
	services    tenancy.Lister[*corev1.Service]
}

// Keep starts the watches of a keeper. Start it when they have synced.
func Keep[T metav1.Object](deps Deps, tenant tenancy.Tenant, rule Rule[T]) *Keeper[T] {
	k := &Keeper[T]{rule: rule, deps: deps, tenant: tenant}
	k.Queue = deps.Queue(tenant, rule.Role, k.reconcile)
	k.owners = tenant.Watch(rule.Owners, func(_, after metav1.Object) {
		if after != nil {
			k.Add(after.GetName())
		}
	})
	k.deployments = tenancy.Watch(tenant, Deployments, func(before, after *appsv1.Deployment) {
		if after != nil {
			k.childChanged(after)
		} else {
			k.childChanged(before)
		}
	})
	if rule.WithService {
		k.services = tenancy.Watch(tenant, Services, func(before, after *corev1.Service) {
			if after != nil {
				k.childChanged(after)
			} else {
				k.childChanged(before)
			}
		})
	}
	return k
}

func (k *Keeper[T]) childChanged(child metav1.Object) {
	if child.GetLabels()[RoleLabel] == k.rule.Role {
		k.Add(child.GetAnnotations()[OwnerAnnotation])
	}
}

// reconcile makes at most one write, whose event brings it back for the next. It thus
// rarely acts on a cache that lacks its own last write.
func (k *Keeper[T]) reconcile(ctx context.Context, name string) error {
	object, ok := k.owners.Get(name)
	if !ok || object.GetDeletionTimestamp() != nil {
		return nil
	}
	owner := Owner{Object: object, Kind: k.rule.Kind, Role: k.rule.Role}
	want := k.rule.Want(object.(T))
	if k.rule.WithService {
		if settled, err := k.keepService(ctx, owner, want); !settled {
			return err
		}
	}
	return k.keepDeployment(ctx, owner, want)
}

func (k *Keeper[T]) keepService(ctx context.Context, owner Owner, want Want) (settled bool, err error) {
	api := k.deps.In(k.tenant, Services)
	switch have := k.services.Get(owner.ChildName()); {
	case have == nil && want.exists():
		return false, api.Create(ctx, owner.service())
	case have != nil && !want.exists() && have.DeletionTimestamp == nil:
		return false, Delete(ctx, api, have)
	}
	return true, nil
}

func (k *Keeper[T]) keepDeployment(ctx context.Context, owner Owner, want Want) error {
	api := k.deps.In(k.tenant, Deployments)
	have := k.deployments.Get(owner.ChildName())
	switch {
	case have == nil && want.exists():
		return api.Create(ctx, owner.deployment(want))
	case have == nil || have.DeletionTimestamp != nil:
		return nil
	case !want.exists():
		return Delete(ctx, api, have)
	case want == Want{Image: have.Spec.Template.Spec.Containers[0].Image, Replicas: *have.Spec.Replicas}:
		return nil
	}
	next := have.DeepCopy()
	next.Spec.Replicas, next.Spec.Template.Spec.Containers[0].Image = &want.Replicas, want.Image
	return api.Update(ctx, next)
}

// Delete deletes an object unless it is gone already.
func Delete(ctx context.Context, api apiclient.Collection, object metav1.Object) error {
	if err := api.Delete(ctx, object); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
