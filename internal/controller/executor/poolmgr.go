package executor

import (
	"context"
	"encoding/json"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/fscache"
	"github.com/kubechurn/kubechurn/internal/controller/queue"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

const poolRole = "pool"

// poolManager keeps warm pods for each environment, and takes one out for a function on its first call.
type poolManager struct {
	base
	pools tenancy.Table[poolTenant]
}

func newPoolManager(deps workload.Deps, cache fscache.Interface) Executor {
	return &poolManager{base: base{executor: v1.PoolManager, deps: deps, cache: cache}}
}

type poolTenant struct {
	*starter
	deps         workload.Deps
	environments tenancy.Lister[*v1.Environment]
	deletions    *queue.Queue
	// lastClaim is the version of the pod last claimed. While the cache still shows it, it is not up to date.
	lastClaim string
	// retired holds the UIDs of the pods that are to be deleted.
	retired sync.Map
}

func (e *poolManager) Add(tenant tenancy.Tenant) error {
	t := &poolTenant{deps: e.deps}
	t.starter = newStarter(e.deps, e.cache, tenant, e.executor, t)
	t.deletions = e.deps.Queue(tenant, "pod deletion", t.deletePod)
	t.environments = tenancy.Watch(tenant, workload.Environments, func(_, _ *v1.Environment) { t.changes.fire() })
	tenancy.Watch(tenant, workload.Pods, t.podChanged)
	tenancy.Watch(tenant, workload.Functions, t.functionChanged)
	keeper := workload.Keep(e.deps, tenant, workload.Rule[*v1.Environment]{
		Owners: workload.Environments, Kind: "Environment", Role: poolRole,
		Want: func(environment *v1.Environment) workload.Want {
			return workload.Want{Image: environment.Spec.Image, Replicas: environment.Spec.PoolSize}
		},
	})
	e.pools.Put(tenant.Name(), t)
	return e.serve(t.starter, keeper.Queue, t.deletions)
}

func (e *poolManager) Remove(namespace string) {
	e.pools.Delete(namespace)
	e.forget(namespace)
}

// Release deletes the pod: having run a function, it cannot go back into the pool.
func (e *poolManager) Release(service fscache.Service) {
	if t := e.pools.Get(service.Namespace); t != nil {
		t.retire(service.Pod, service.PodUID)
	}
}

func (t *poolTenant) podChanged(before, after *corev1.Pod) {
	if after == nil {
		t.retired.Delete(before.UID)
	}
}

// functionChanged gives up the pods of a function that has moved to another executor.
func (t *poolTenant) functionChanged(before, after *v1.Function) {
	if before == nil || after == nil || after.Spec.Executor == t.executor {
		return
	}
	for _, pod := range t.podsOf(after) {
		t.retire(pod.Name, pod.UID)
	}
}

func (t *poolTenant) podsOf(function *v1.Function) []*corev1.Pod {
	owner := ownerOf(function, t.executor)
	return t.pods.Filter(func(pod *corev1.Pod) bool { return owner.Owns(pod) })
}

func (t *poolTenant) serves(pod *corev1.Pod, function *v1.Function) bool {
	_, retired := t.retired.Load(pod.UID)
	return !retired && workload.Serves(pod, ownerOf(function, t.executor), imageOf(function, t.environments))
}

// prepare specializes the function's pod, or else claims one, whose event wakes the callers again.
// The claim is on record before the pod is used, so a restart finds it instead of taking another.
func (t *poolTenant) prepare(ctx context.Context, function *v1.Function) (*corev1.Pod, error) {
	for _, pod := range t.podsOf(function) {
		if pod.Spec.Containers[0].Image != imageOf(function, t.environments) || pod.Status.Phase == corev1.PodFailed {
			t.retire(pod.Name, pod.UID)
		}
	}
	if pod := workload.FirstPod(t.pods, func(pod *corev1.Pod) bool { return t.serves(pod, function) }); pod != nil {
		return pod, t.deps.Pods.Specialize(ctx, pod, function.Name)
	}
	return nil, t.claim(ctx, function)
}

// claim relabels a warm pod, which takes it out of its Deployment, and hands it to the function.
func (t *poolTenant) claim(ctx context.Context, function *v1.Function) error {
	environment := t.environments.Get(function.Spec.Environment)
	if environment == nil {
		return nil
	}
	pool := workload.Owner{Object: environment, Role: poolRole}
	pod := workload.FirstPod(t.pods, func(pod *corev1.Pod) bool { return workload.Serves(pod, pool, environment.Spec.Image) })
	if pod == nil || t.lastClaim == pod.ResourceVersion {
		return nil
	}
	marks := ownerOf(function, t.executor).Marks()
	marks.ResourceVersion = pod.ResourceVersion // Of two claims to one pod, only the first succeeds.
	patch, err := json.Marshal(map[string]any{"metadata": marks})
	if err != nil {
		return err
	}
	if err := t.deps.In(t.tenant, workload.Pods).Patch(ctx, pod.Name, patch); err != nil {
		return err
	}
	t.lastClaim = pod.ResourceVersion
	return nil
}

func (t *poolTenant) retire(name string, uid types.UID) {
	if pod := t.pods.Get(name); pod != nil && pod.UID == uid {
		t.retired.Store(uid, true)
		t.deletions.Add(name)
	}
}

func (t *poolTenant) deletePod(ctx context.Context, name string) error {
	pod := t.pods.Get(name)
	if pod == nil || pod.DeletionTimestamp != nil {
		return nil
	}
	if _, retired := t.retired.Load(pod.UID); !retired {
		return nil
	}
	return workload.Delete(ctx, t.deps.In(t.tenant, workload.Pods), pod)
}
