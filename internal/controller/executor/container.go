package executor

import (
	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

// container runs each function from its own image, which needs no specializing.
type container struct{ base }

func newContainer(deps workload.Deps, cache fscache.Interface) Executor {
	return &container{base{executor: v1.Container, deps: deps, cache: cache}}
}

type containerTenant struct{ *dedicated }

func (e *container) Add(tenant tenancy.Tenant) error {
	t := &containerTenant{}
	t.dedicated = newDedicated(&e.base, tenant, t, func(function *v1.Function) string { return function.Spec.Image })
	return e.serve(t.starter, t.keeper.Queue)
}

func (e *container) Remove(namespace string) { e.forget(namespace) }

// Release keeps the pod: the Deployment is not scaled to zero.
func (e *container) Release(fscache.Service) {}
