// Package kinds tells which kinds an API server has, without starting one.
package kinds

import (
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

var stableVersion = regexp.MustCompile(`^v\d+$`)

// outsideScheme holds what a server's discovery lists and client-go's scheme does not show as an object of that group:
// two groups with clients of their own, and the kinds of subresources.
var outsideScheme = map[schema.GroupVersion][]string{
	{Group: "apiextensions.k8s.io", Version: "v1"}:   {"CustomResourceDefinition"},
	{Group: "apiregistration.k8s.io", Version: "v1"}: {"APIService"},
	{Group: "apps", Version: "v1"}:                   {"Scale"},
	{Version: "v1"}: {
		"Eviction", "Scale", "TokenRequest",
		"NodeProxyOptions", "PodAttachOptions", "PodExecOptions", "PodPortForwardOptions", "PodProxyOptions", "ServiceProxyOptions",
	},
}

// unlisted holds the scheme's objects that discovery lists under another group, or not at all.
var unlisted = []string{
	"Eviction.policy", "Scale.autoscaling", "TokenRequest.authentication.k8s.io", "PodStatusResult", "RangeAllocation",
}

// Builtin returns the kinds that Kubernetes 1.MINOR serves by default: those of the stable API versions.
func Builtin(minor int) []schema.GroupVersionKind {
	var all []schema.GroupVersionKind
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		object := reflect.New(goType).Interface()
		if _, err := meta.Accessor(object); err == nil && isServed(kind, object, minor) && !slices.Contains(unlisted, kind.GroupKind().String()) {
			all = append(all, kind)
		}
	}
	for version, names := range outsideScheme {
		for _, name := range names {
			all = append(all, version.WithKind(name))
		}
	}
	return all
}

func isServed(kind schema.GroupVersionKind, object any, minor int) bool {
	if dated, ok := object.(interface{ APILifecycleIntroduced() (major, minor int) }); ok {
		if _, since := dated.APILifecycleIntroduced(); minor < since {
			return false
		}
	}
	// This was the last beta version to be on by default.
	const lastBeta, removedIn = "flowcontrol.apiserver.k8s.io/v1beta3", 32
	return stableVersion.MatchString(kind.Version) || kind.GroupVersion().String() == lastBeta && minor < removedIn
}

// DefinedBy returns the kinds that the CustomResourceDefinitions among the objects serve.
func DefinedBy(objects []map[string]any) []schema.GroupVersionKind {
	var all []schema.GroupVersionKind
	for _, object := range objects {
		if object["kind"] != "CustomResourceDefinition" {
			continue
		}
		group, _, _ := unstructured.NestedString(object, "spec", "group")
		kind, _, _ := unstructured.NestedString(object, "spec", "names", "kind")
		field, _, _ := unstructured.NestedFieldNoCopy(object, "spec", "versions")
		versions, _ := field.([]any)
		for _, entry := range versions {
			version, _ := entry.(map[string]any)
			if name, _ := version["name"].(string); version["served"] == true {
				all = append(all, schema.GroupVersionKind{Group: group, Version: name, Kind: kind})
			}
		}
	}
	return all
}
