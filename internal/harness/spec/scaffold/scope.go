package scaffold

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// grantsFile holds what a namespaced project lacks to serve namespaces that come and go.
const grantsFile = "kubechurn-rbac.yaml"

// readScope handles a manager that watches only the namespaces in WATCH_NAMESPACE, which cannot change while it runs.
// With that variable empty it watches all, so readScope grants the rules of its Roles cluster-wide. The manager is the
// process that was added last.
func (p *project) readScope(m *match, objects []scenario.Object) {
	if !slices.ContainsFunc(m.container.Env, func(v corev1.EnvVar) bool {
		return v.Name == "WATCH_NAMESPACE" && (v.Value != "" || v.ValueFrom != nil)
	}) {
		return
	}
	w := m.workload
	var bound []rbacv1.RoleRef
	for _, binding := range bindingsIn(objects) {
		if binding.Kind == "RoleBinding" && slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return isAccountOf(w, s) }) {
			bound = append(bound, binding.RoleRef)
		}
	}
	rules := []any{}
	for _, object := range objects {
		role := unstructured.Unstructured{Object: object}
		if own, isList := object["rules"].([]any); isList && slices.ContainsFunc(bound, func(ref rbacv1.RoleRef) bool { return ref.Kind == role.GetKind() && ref.Name == role.GetName() }) {
			rules = append(rules, own...)
		}
	}
	version, name := rbacv1.SchemeGroupVersion.String(), w.Name+"-everywhere"
	p.Processes[len(p.Processes)-1].WatchesAll = true
	p.Grants = append(p.Grants, []scenario.Object{
		{"apiVersion": version, "kind": "ClusterRole", "metadata": scenario.Object{"name": name}, "rules": rules},
		{
			"apiVersion": version, "kind": "ClusterRoleBinding", "metadata": scenario.Object{"name": name},
			"roleRef":  scenario.Object{"apiGroup": rbacv1.GroupName, "kind": "ClusterRole", "name": name},
			"subjects": []any{scenario.Object{"kind": rbacv1.ServiceAccountKind, "namespace": w.Namespace, "name": accountOf(w)}},
		},
	}...)
}
