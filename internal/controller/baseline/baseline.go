// Package baseline runs the platform's parts on the two usual informer designs, for benchmarks to compare with.
//
// Only the informers differ from the reference controller. A baseline has the same namespace watcher, connections,
// selectors and encodings, no client rate limit, no resync and no managedFields.
package baseline

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/kubechurn/kubechurn/controller"
	"github.com/kubechurn/kubechurn/internal/controller/platform"
)

// The designs.
const (
	ClientGo          = "client-go"
	ControllerRuntime = "controller-runtime"
)

// Names returns the names of the designs.
func Names() []string { return []string{ClientGo, ControllerRuntime} }

// Apply changes the plan to the named design.
func Apply(name string, plan *platform.Plan) error {
	mapper, err := apiutil.NewDynamicRESTMapper(plan.API.Connection())
	if err != nil {
		return err
	}
	p := process{plan, mapper}
	switch name {
	case ClientGo:
		plan.Arrange = p.factoryPerComponent
	case ControllerRuntime:
		plan.Arrange = p.cachePerNamespace
	default:
		return fmt.Errorf("unknown baseline %q", name)
	}
	return nil
}

// process is what all tenants share.
type process struct {
	plan   *platform.Plan
	mapper meta.RESTMapper
}

func (p process) exampleOf(resource controller.Resource) (client.Object, error) {
	kind, err := p.mapper.KindFor(resource.GroupVersionResource)
	if err != nil {
		return nil, err
	}
	object, err := p.plan.Lifecycle.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	return object.(client.Object), nil
}
