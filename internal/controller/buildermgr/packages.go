package buildermgr

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
	"github.com/kubechurn/kubechurn/internal/controller/queue"
	"github.com/kubechurn/kubechurn/internal/controller/tenancy"
	"github.com/kubechurn/kubechurn/internal/controller/workload"
)

type packageWatcher struct{ deps workload.Deps }

func (packageWatcher) Name() string { return "builder-packages" }

func (w packageWatcher) Add(tenant tenancy.Tenant) error {
	b := &builds{deps: w.deps, tenant: tenant}
	b.queue = w.deps.Queue(tenant, "build", b.build)
	b.packages = tenancy.Watch(tenant, workload.Packages, func(_, after *v1.Package) {
		if after != nil && isUnbuilt(after) {
			b.queue.Add(after.Name)
		}
	})
	b.environments = tenancy.Watch(tenant, workload.Environments, func(_, _ *v1.Environment) { b.queueUnbuilt() })
	b.pods = tenancy.Watch(tenant, workload.Pods, func(_, after *corev1.Pod) {
		if after != nil && after.Labels[workload.RoleLabel] == builderRole {
			b.queueUnbuilt()
		}
	})
	if err := tenant.WaitForSync(); err != nil {
		return err
	}
	b.queue.Start()
	return nil
}

// Remove has nothing to do: all state ends with the tenant's context.
func (packageWatcher) Remove(string) {}

// builds takes one tenant's packages through its builder pods.
type builds struct {
	deps         workload.Deps
	tenant       tenancy.Tenant
	queue        *queue.Queue
	packages     tenancy.Lister[*v1.Package]
	environments tenancy.Lister[*v1.Environment]
	pods         tenancy.Lister[*corev1.Pod]
}

func isUnbuilt(pkg *v1.Package) bool {
	return pkg.DeletionTimestamp == nil && pkg.Status.ObservedGeneration != pkg.Generation
}

func (b *builds) queueUnbuilt() {
	for _, pkg := range b.packages.Filter(isUnbuilt) {
		b.queue.Add(pkg.Name)
	}
}

// build records nothing until it has the verdict, so an interrupted build is simply done again.
func (b *builds) build(ctx context.Context, name string) error {
	pkg := b.packages.Get(name)
	if pkg == nil || !isUnbuilt(pkg) {
		return nil
	}
	pod := b.builderFor(pkg)
	if pod == nil {
		return nil
	}
	verdict, err := b.deps.Pods.Build(ctx, pod, pkg.Spec.Source)
	if err != nil {
		return err
	}
	pkg = pkg.DeepCopy()
	pkg.Status = v1.PackageStatus{
		BuildStatus: v1.BuildSucceeded, ObservedGeneration: pkg.Generation, Artifact: verdict.Artifact, BuildLog: verdict.Log,
	}
	if verdict.Artifact == "" {
		pkg.Status.BuildStatus = v1.BuildFailed
	}
	if err := b.deps.In(b.tenant, workload.Packages).Update(ctx, pkg, "status"); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (b *builds) builderFor(pkg *v1.Package) *corev1.Pod {
	environment := b.environments.Get(pkg.Spec.Environment)
	if environment == nil {
		return nil
	}
	owner := workload.Owner{Object: environment, Role: builderRole}
	return workload.FirstPod(b.pods, func(pod *corev1.Pod) bool {
		return workload.Serves(pod, owner, environment.Spec.BuilderImage)
	})
}
