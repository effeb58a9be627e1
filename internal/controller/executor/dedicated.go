package executor

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

// dedicated gives each of a tenant's functions of one type a Deployment and a Service of its own.
type dedicated struct {
	*starter
	keeper *workload.Keeper[*v1.Function]
	image  func(*v1.Function) string
}

func newDedicated(b *base, tenant tenancy.Tenant, source podSource, image func(*v1.Function) string) *dedicated {
	return &dedicated{
		starter: newStarter(b.deps, b.cache, tenant, b.executor, source),
		image:   image,
		keeper: workload.Keep(b.deps, tenant, workload.Rule[*v1.Function]{
			Owners: workload.Functions, Kind: "Function", Role: b.Name(), WithService: true,
			Want: func(function *v1.Function) workload.Want {
				if function.Spec.Executor != b.executor {
					return workload.Want{}
				}
				return workload.Want{Image: image(function), Replicas: 1}
			},
		}),
	}
}

func (d *dedicated) serves(pod *corev1.Pod, function *v1.Function) bool {
	return workload.Serves(pod, ownerOf(function, d.executor), d.image(function))
}

func (d *dedicated) prepare(_ context.Context, function *v1.Function) (*corev1.Pod, error) {
	return workload.FirstPod(d.pods, func(pod *corev1.Pod) bool { return d.serves(pod, function) }), nil
}
