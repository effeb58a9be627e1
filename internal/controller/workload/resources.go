// Package workload holds what the executors and the build manager share:
// the resources they watch, the Deployments and Services they keep, and calls to their pods.
package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubechurn/kubechurn/controller"
	v1 "github.com/kubechurn/kubechurn/internal/controller/api/v1"
)

// The marks on everything that the platform makes.
const (
	// RoleLabel says what the object is for.
	RoleLabel = "fission.io/role"
	// OwnerLabel is the UID of the Environment or Function that the object serves.
	OwnerLabel = "fission.io/owner-uid"
	// OwnerAnnotation is its name, which may be too long for a label.
	OwnerAnnotation = "fission.io/owner"
)

// The resources of a tenant. Of the built-in ones, only the platform's own objects are cached.
var (
	Environments = custom("environments")
	Functions    = custom("functions")
	Packages     = custom("packages")
	HTTPTriggers = custom("httptriggers")
	Deployments  = owned(appsv1.SchemeGroupVersion, "deployments")
	Services     = owned(corev1.SchemeGroupVersion, "services")
	Pods         = owned(corev1.SchemeGroupVersion, "pods")
)

func custom(plural string) controller.Resource {
	return controller.Resource{GroupVersionResource: v1.GroupVersion().WithResource(plural)}
}

func owned(version schema.GroupVersion, plural string) controller.Resource {
	return controller.Resource{GroupVersionResource: version.WithResource(plural), Selector: RoleLabel}
}
