// Package v1 holds the reference platform's custom resources.
//
// +groupName=fission.io
// +kubebuilder:object:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 object crd paths=. output:crd:dir=../../reference/subject/crds

// GroupVersion returns the group and version of these resources.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: "fission.io", Version: "v1"}
}

// AddToScheme registers the types.
func AddToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(GroupVersion(),
		&Environment{}, &EnvironmentList{},
		&Function{}, &FunctionList{},
		&Package{}, &PackageList{},
		&HTTPTrigger{}, &HTTPTriggerList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion())
}
