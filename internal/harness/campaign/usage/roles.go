package usage

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Besides a namespace's name, a binding's scope can be one of these.
const (
	clusterWide = ""
	eachTenant  = "*"
)

// rbacObject is a role or a binding, of either scope.
type rbacObject struct {
	rbacv1.ClusterRole
	Subjects []rbacv1.Subject `json:"subjects"`
	RoleRef  rbacv1.RoleRef   `json:"roleRef"`
}

// id is such as "ClusterRole manager" or "Role system/leader-election".
func (o *rbacObject) id() string {
	return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
}

// rbacObjects are a subject's roles and bindings, by id.
type rbacObjects map[string]*rbacObject

// readRBAC finds the roles and bindings in the manifests, and the bindings that the setup and a join apply.
func readRBAC(s *subject.Subject) rbacObjects {
	objects := rbacObjects{}
	// These built-in roles take in the rules of others. Their own rules are not the subject's to trim.
	const aggregateTo = rbacv1.GroupName + "/aggregate-to-"
	for name, wider := range map[string]string{"view": "edit", "edit": "admin", "admin": ""} {
		role := &rbacObject{}
		role.Kind, role.Name = "ClusterRole", name
		if wider != "" {
			role.Labels = map[string]string{aggregateTo + wider: "true"}
		}
		role.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{aggregateTo + name: "true"}}}}
		objects[role.id()] = role
	}
	for _, o := range decodeRBAC(s.Manifests, metav1.NamespaceDefault) {
		objects[o.id()] = o
	}
	var applied []scenario.Object
	for _, action := range s.Tenant.Setup {
		applied = append(applied, action.Apply...)
	}
	for _, action := range s.Tenant.Join {
		applied = append(applied, action.Apply...)
	}
	for _, o := range decodeRBAC(applied, eachTenant) {
		if strings.Contains(o.Namespace, "$(") {
			o.Namespace = eachTenant
		}
		if o.isBinding() {
			objects[o.id()] = o
		}
	}
	return objects
}

// decodeRBAC skips what it cannot read, since installing that fails with a better message.
func decodeRBAC(manifests []scenario.Object, defaultNamespace string) (objects []*rbacObject) {
	for _, manifest := range manifests {
		if version, _ := manifest["apiVersion"].(string); !strings.HasPrefix(version, rbacv1.GroupName+"/") {
			continue
		}
		o := &rbacObject{}
		if text, err := json.Marshal(manifest); err != nil || json.Unmarshal(text, o) != nil {
			continue
		}
		if o.Namespace = cmp.Or(o.Namespace, defaultNamespace); strings.HasPrefix(o.Kind, "Cluster") {
			o.Namespace = clusterWide
		}
		objects = append(objects, o)
	}
	return objects
}

func (o *rbacObject) isBinding() bool { return strings.HasSuffix(o.Kind, "RoleBinding") }

// bindingsOf returns the bindings of an account, given as namespace/name. It returns none for a cluster admin, who needs
// no other role.
func (objects rbacObjects) bindingsOf(account string) (bindings []*rbacObject) {
	if account == "" {
		return nil
	}
	namespace, name, _ := strings.Cut(account, "/")
	for _, o := range objects {
		if !o.isBinding() || !o.binds(namespace, name) {
			continue
		}
		if o.Namespace == clusterWide && o.RoleRef.Name == "cluster-admin" {
			return nil
		}
		bindings = append(bindings, o)
	}
	return bindings
}

func (o *rbacObject) binds(namespace, account string) bool {
	return slices.ContainsFunc(o.Subjects, func(s rbacv1.Subject) bool {
		switch s.Kind {
		case rbacv1.ServiceAccountKind:
			return s.Name == account && cmp.Or(s.Namespace, o.Namespace) == namespace
		case rbacv1.UserKind:
			return s.Name == serviceaccount.MakeUsername(namespace, account)
		}
		return s.Name == user.AllAuthenticated || slices.Contains(serviceaccount.MakeGroupNames(namespace), s.Name)
	})
}

// rolesOf returns the roles whose rules a binding grants. For an aggregated role, those are the roles that it takes in.
func (objects rbacObjects) rolesOf(binding *rbacObject) (roles []*rbacObject) {
	id := "ClusterRole " + binding.RoleRef.Name
	if binding.RoleRef.Kind == "Role" {
		id = "Role " + binding.Namespace + "/" + binding.RoleRef.Name
	}
	visited := map[*rbacObject]bool{}
	var visit func(*rbacObject)
	visit = func(role *rbacObject) {
		if role == nil || visited[role] {
			return
		}
		if visited[role] = true; role.AggregationRule == nil {
			roles = append(roles, role)
			return
		}
		for _, term := range role.AggregationRule.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&term)
			for _, other := range objects {
				if err == nil && other.Kind == "ClusterRole" && selector.Matches(labels.Set(other.Labels)) {
					visit(other)
				}
			}
		}
	}
	visit(objects[id])
	return roles
}
