package subject

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Strategy is how a process is replaced. With the zero Strategy, each replica in turn ends before its successor starts.
type Strategy struct {
	// Recreates means that all replicas end before any successor starts.
	Recreates bool
	// Surges means that a successor starts beside its replica, and AwaitsReady that the old one stays until the new one is
	// ready.
	Surges, AwaitsReady bool
}

// Strategy returns that of the process's workload, with Kubernetes' defaults and rounding.
func (p Process) Strategy() Strategy {
	if p.Workload == nil || p.Workload.Kind != "Deployment" {
		return Strategy{Recreates: p.Workload == nil}
	}
	var d appsv1.Deployment
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(p.Workload.Object, &d) // The API server refuses a malformed one.
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return Strategy{Recreates: true}
	}
	update, quarter := cmp.Or(d.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{}), new(intstr.FromString("25%"))
	surge, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(update.MaxSurge, quarter), len(p.Instances()), true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(update.MaxUnavailable, quarter), len(p.Instances()), false)
	return Strategy{Surges: surge > 0, AwaitsReady: surge > 0 && unavailable == 0}
}

// SharesWorkloadWith reports whether both are containers of the same Pods.
func (p Process) SharesWorkloadWith(other Process) bool {
	return p.Workload != nil && other.Workload != nil && p.Workload.ID() == other.Workload.ID()
}
