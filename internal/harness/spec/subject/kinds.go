package subject

import (
	"errors"
	"math"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubechurn/kubechurn/internal/harness/spec/kinds"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// CheckKinds refuses each object under the file's tenant key whose kind neither Kubernetes nor a CRD of the subject defines.
// A run does not call it: there the API server has the last word.
func (s *Subject) CheckKinds() error {
	data, err := yamlfile.ReadFile(s.File, yamlfile.MaxFileSize)
	if err != nil {
		return err
	}
	root, err := yamlfile.Document(s.File, data)
	if err != nil {
		return err
	}
	applied := slices.Concat(s.CRDs, s.Manifests)
	for _, action := range s.Tenant.Setup {
		applied = append(applied, action.Apply...)
	}
	for _, action := range s.Tenant.Join {
		applied = append(applied, action.Apply...)
	}
	known := append(kinds.Builtin(math.MaxInt), kinds.DefinedBy(applied)...)
	var problems error
	for _, n := range objectsUnder(root.Get("tenant")) {
		apiVersion, name := n.TextAt("apiVersion"), n.TextAt("kind")
		kind := schema.FromAPIVersionAndKind(apiVersion, name)
		mayComeLater := !scheme.Scheme.IsGroupRegistered(kind.Group) && slices.ContainsFunc(s.Manifests, allowsCreatingCRDs)
		if slices.Contains(known, kind) || mayComeLater || strings.Contains(apiVersion+name, "$(") {
			continue
		}
		problems = errors.Join(problems, n.Get("kind").Errorf("nothing defines the kind %s in %s; %s", yamlfile.Quote(name), yamlfile.Quote(apiVersion), adviceOn(kind, known)))
	}
	return problems
}

// objectsUnder returns the outermost maps that have an apiVersion and a kind.
func objectsUnder(n *yamlfile.Node) (objects []*yamlfile.Node) {
	switch {
	case n == nil:
		return nil
	case n.Get("apiVersion") != nil && n.Get("kind") != nil:
		return []*yamlfile.Node{n}
	}
	for _, child := range n.Children {
		objects = append(objects, objectsUnder(child)...)
	}
	return objects
}

func adviceOn(kind schema.GroupVersionKind, known []schema.GroupVersionKind) string {
	var names, versions []string
	for _, other := range known {
		if other.GroupVersion() == kind.GroupVersion() {
			names = append(names, other.Kind)
		} else if other.Kind == kind.Kind {
			versions = append(versions, other.GroupVersion().String())
		}
	}
	slices.Sort(names)
	if near := yamlfile.Nearest(kind.Kind, names); near != "" {
		return "did you mean " + yamlfile.Quote(near) + "?"
	}
	if len(versions) > 0 {
		return "did you mean apiVersion " + yamlfile.Quote(slices.Min(versions)) + "?"
	}
	return "list its CRD under crds"
}

// allowsCreatingCRDs is true of the role of a controller that installs its own CRDs when it starts.
func allowsCreatingCRDs(object scenario.Object) bool {
	var role rbacv1.ClusterRole
	if object["kind"] != "ClusterRole" || runtime.DefaultUnstructuredConverter.FromUnstructured(object, &role) != nil {
		return false
	}
	covers := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	return slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return covers(rule.APIGroups, "apiextensions.k8s.io") && covers(rule.Resources, "customresourcedefinitions") && covers(rule.Verbs, "create")
	})
}
