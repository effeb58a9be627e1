// Package buildermgr keeps a builder for each environment that has one, and builds packages with it.
package buildermgr

import (
	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

const builderRole = "builder"

// Subscribers returns the environment watcher and the package watcher.
func Subscribers(deps workload.Deps) []tenancy.Subscriber {
	return []tenancy.Subscriber{environmentWatcher{deps}, packageWatcher{deps}}
}

type environmentWatcher struct{ deps workload.Deps }

func (environmentWatcher) Name() string { return "builder-environments" }

func (w environmentWatcher) Add(tenant tenancy.Tenant) error {
	keeper := workload.Keep(w.deps, tenant, workload.Rule[*v1.Environment]{
		Owners: workload.Environments, Kind: "Environment", Role: builderRole,
		Want: func(environment *v1.Environment) workload.Want {
			return workload.Want{Image: environment.Spec.BuilderImage, Replicas: 1}
		},
	})
	if err := tenant.WaitForSync(); err != nil {
		return err
	}
	keeper.Start()
	return nil
}

// Remove has nothing to do: all state ends with the tenant's context.
func (environmentWatcher) Remove(string) {}
