package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Environment is a language runtime in which functions run and packages are built.
// +kubebuilder:object:root=true
type Environment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec EnvironmentSpec `json:"spec"`
}

// EnvironmentList is a list of Environments.
// +kubebuilder:object:root=true
type EnvironmentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Environment `json:"items"`
}

// EnvironmentSpec describes an Environment.
type EnvironmentSpec struct {
	// Image runs functions.
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`
	// PoolSize is the number of warm pods kept for poolmgr functions. With none, there is no pool.
	// +kubebuilder:validation:Minimum=0
	// +optional
	PoolSize int32 `json:"poolSize,omitempty"`
	// BuilderImage builds packages. Without it, there is no builder.
	// +optional
	BuilderImage string `json:"builderImage,omitempty"`
}

// Function is code that runs on request.
// +kubebuilder:object:root=true
type Function struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec FunctionSpec `json:"spec"`
}

// FunctionList is a list of Functions.
// +kubebuilder:object:root=true
type FunctionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Function `json:"items"`
}

// ExecutorType says how a function gets its pods.
// +kubebuilder:validation:Enum=poolmgr;newdeploy;container
type ExecutorType string

// The executor types.
const (
	PoolManager ExecutorType = "poolmgr"
	NewDeploy   ExecutorType = "newdeploy"
	Container   ExecutorType = "container"
)

// FunctionSpec describes a Function.
// +kubebuilder:validation:XValidation:rule="self.executor == 'container' ? has(self.image) : has(self.environment)",message="a container function needs an image, and any other an environment"
type FunctionSpec struct {
	Executor ExecutorType `json:"executor"`
	// Environment names the Environment of a poolmgr or newdeploy function.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Environment string `json:"environment,omitempty"`
	// Image is the image of a container function.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Image string `json:"image,omitempty"`
}

// Package is source code to be built.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Package struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PackageSpec `json:"spec"`
	// +kubebuilder:default={buildStatus: pending}
	// +optional
	Status PackageStatus `json:"status,omitzero"`
}

// PackageList is a list of Packages.
// +kubebuilder:object:root=true
type PackageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Package `json:"items"`
}

// PackageSpec describes a Package.
type PackageSpec struct {
	// Environment names the Environment whose builder builds the source.
	// +kubebuilder:validation:MinLength=1
	Environment string `json:"environment"`
	// +optional
	Source string `json:"source,omitempty"`
}

// BuildStatus is how far a build has come.
// +kubebuilder:validation:Enum=pending;succeeded;failed
type BuildStatus string

// The states of a build.
const (
	BuildPending   BuildStatus = "pending"
	BuildSucceeded BuildStatus = "succeeded"
	BuildFailed    BuildStatus = "failed"
)

// PackageStatus is the outcome of the latest build.
type PackageStatus struct {
	BuildStatus BuildStatus `json:"buildStatus"`
	// ObservedGeneration is the generation that was built.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Artifact is the digest of a successful build.
	// +optional
	Artifact string `json:"artifact,omitempty"`
	// BuildLog says why a build failed.
	// +optional
	BuildLog string `json:"buildLog,omitempty"`
}

// HTTPTrigger routes a path to a function.
// +kubebuilder:object:root=true
type HTTPTrigger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec HTTPTriggerSpec `json:"spec"`
}

// HTTPTriggerList is a list of HTTPTriggers.
// +kubebuilder:object:root=true
type HTTPTriggerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HTTPTrigger `json:"items"`
}

// HTTPTriggerSpec describes an HTTPTrigger.
type HTTPTriggerSpec struct {
	// Path is served by the router under /NAMESPACE.
	// +kubebuilder:validation:Pattern=`^/`
	Path string `json:"path"`
	// Function names the Function to call.
	// +kubebuilder:validation:MinLength=1
	Function string `json:"function"`
}
