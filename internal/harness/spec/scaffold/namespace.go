package scaffold

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubechurn/kubechurn/internal/harness/spec/render"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// inferNamespace handles manifests that are meant for kubectl apply -n. Their workloads name no namespace, but their
// bindings have to name that of the accounts.
func (s *source) inferNamespace() {
	unplaced, _ := subject.Workloads(slices.DeleteFunc(slices.Clone(s.objects), func(o scenario.Object) bool {
		return (&unstructured.Unstructured{Object: o}).GetNamespace() != ""
	}))
	var namespaces []string
	for _, binding := range bindingsIn(s.objects) {
		for _, bound := range binding.Subjects {
			isUsed := slices.ContainsFunc(unplaced, func(w *subject.Workload) bool { return isAccountOf(w, bound) })
			if isUsed && bound.Namespace != "" && !slices.Contains(namespaces, bound.Namespace) {
				namespaces = append(namespaces, bound.Namespace)
			}
		}
	}
	switch {
	case len(namespaces) == 0, slices.Equal(namespaces, []string{"default"}):
	case len(namespaces) > 1 || len(validation.IsDNS1123Label(namespaces[0])) > 0:
		s.remarks.todo("give %s the namespace in which its RBAC binds. Its workloads name none, and its bindings name %s.", s.folder, strings.Join(namespaces, " and "))
	default:
		s.namespace = namespaces[0]
		render.Place(s.objects, s.namespace)
		s.remarks.guessed("the namespace is %s, since the workloads name none and the RBAC binds their account there.", s.namespace)
	}
}

// bindingsIn returns the RoleBindings, and the ClusterRoleBindings, which have the same fields.
func bindingsIn(objects []scenario.Object) (bindings []rbacv1.RoleBinding) {
	for _, object := range objects {
		var binding rbacv1.RoleBinding
		isBinding := object["kind"] == "RoleBinding" || object["kind"] == "ClusterRoleBinding"
		if isBinding && runtime.DefaultUnstructuredConverter.FromUnstructured(object, &binding) == nil {
			bindings = append(bindings, binding)
		}
	}
	return bindings
}

func accountOf(w *subject.Workload) string {
	return cmp.Or(w.Template.Spec.ServiceAccountName, w.Template.Spec.DeprecatedServiceAccount, "default")
}

// isAccountOf does not compare namespaces.
func isAccountOf(w *subject.Workload, bound rbacv1.Subject) bool {
	return bound.Kind == rbacv1.ServiceAccountKind && bound.Name == accountOf(w)
}
