package session

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// inEveryNamespace has the objects that a built-in controller makes unasked.
var inEveryNamespace = []struct{ controller, kind, name string }{
	{cluster.DefaultAccountController, "ServiceAccount", "default"},
	{cluster.RootCAController, "ConfigMap", cluster.RootCAName},
}

// controllersReplacedBy names the built-in controllers whose job the subject does: those whose object a probe expects,
// with no more than its name. Such a probe could not fail while that controller runs.
func controllersReplacedBy(s *subject.Subject) (controllers []string) {
	for _, made := range inEveryNamespace {
		bare := subject.Expectation{Object: scenario.Object{"apiVersion": "v1", "kind": made.kind, "metadata": scenario.Object{"name": made.name}}}
		if slices.ContainsFunc(s.Tenant.Probes, func(p subject.Probe) bool { return len(p.Also) == 0 && reflect.DeepEqual(p.Expect, bare) }) {
			controllers = append(controllers, made.controller)
		}
	}
	return controllers
}

// MissingControllers says which of Kubernetes' own controllers did not run, and why.
func (s *Session) MissingControllers() (notes []string) {
	if err := s.host.Cluster.MissingManager(); err != nil {
		return []string{fmt.Sprintf("kube-controller-manager did not run, so StatefulSets, ReplicaSets, DaemonSets, Jobs and CronJobs got no Pods, claims did not bind, "+
			"and there were no EndpointSlices, default accounts, token Secrets or %s: %v", cluster.RootCAName, err)}
	}
	for _, name := range controllersReplacedBy(s.Subject) {
		notes = append(notes, "Kubernetes' "+name+" did not run, since a probe expects the subject to do its work")
	}
	return notes
}
