package executor

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

// newDeploy runs each function in a Deployment of its environment's image.
type newDeploy struct{ base }

func newNewDeploy(deps workload.Deps, cache fscache.Interface) Executor {
	return &newDeploy{base{executor: v1.NewDeploy, deps: deps, cache: cache}}
}

type newDeployTenant struct {
	*dedicated
	client       *workload.PodClient
	environments tenancy.Lister[*v1.Environment]
}

func (e *newDeploy) Add(tenant tenancy.Tenant) error {
	t := &newDeployTenant{client: e.deps.Pods}
	t.dedicated = newDedicated(&e.base, tenant, t, func(function *v1.Function) string { return imageOf(function, t.environments) })
	t.environments = tenancy.Watch(tenant, workload.Environments, t.environmentChanged)
	return e.serve(t.starter, t.keeper.Queue)
}

func (e *newDeploy) Remove(namespace string) { e.forget(namespace) }

// Release keeps the pod: the Deployment is not scaled to zero.
func (e *newDeploy) Release(fscache.Service) {}

func (t *newDeployTenant) environmentChanged(before, after *v1.Environment) {
	name := cmp.Or(after, before).Name
	for _, function := range t.functions.Filter(func(f *v1.Function) bool { return f.Spec.Environment == name }) {
		t.keeper.Add(function.Name)
	}
	t.changes.fire()
}

func (t *newDeployTenant) prepare(ctx context.Context, function *v1.Function) (*corev1.Pod, error) {
	pod, err := t.dedicated.prepare(ctx, function)
	if pod == nil {
		return nil, err
	}
	return pod, t.client.Specialize(ctx, pod, function.Name)
}
