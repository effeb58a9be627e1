// Package v1 holds the Greeting API.
//
// +kubebuilder:object:generate=true
// +groupName=greeter.example.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 object crd webhook rbac:roleName=manager paths=../../../... output:crd:dir=../../../config/crd/bases output:rbac:dir=../../../config/rbac output:webhook:dir=../../../config/webhook

// TenantLabel makes a namespace a tenant if it is true.
const TenantLabel = "example.com/tenant"

// AddToScheme registers the types.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "greeter.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Greeting{}, &GreetingList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}

// Greeting asks for a ConfigMap that greets someone.
//
// +kubebuilder:object:root=true
type Greeting struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec GreetingSpec `json:"spec"`
}

// GreetingSpec says whom to greet, and how.
type GreetingSpec struct {
	Recipient string `json:"recipient"`
	// Salutation is filled in by a webhook.
	Salutation string `json:"salutation,omitempty"`
}

// GreetingList is a list of them.
//
// +kubebuilder:object:root=true
type GreetingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Greeting `json:"items"`
}
