package usage

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// permissions tracks which permissions of a subject's roles are still unused.
type permissions struct {
	total  int
	unused map[result.Permission]rbacv1.PolicyRule
	// grants has, by process, the roles that it holds.
	grants map[string][]grant
	// names has every resourceName in those roles. All other names are alike to them.
	names    map[string]bool
	seen     map[need]bool
	granters map[string]bool
}

// grant is a role, and the scope in which a binding gives it.
type grant struct{ role, scope string }

func (g grant) reaches(namespace string) bool {
	return g.scope == clusterWide || g.scope == namespace || g.scope == eachTenant && namespace != ""
}

// permissionsOf starts with all permissions of the processes under test. A helper adds none, but can use those of a role
// that it shares.
func permissionsOf(s *subject.Subject) *permissions {
	p := &permissions{
		unused: map[result.Permission]rbacv1.PolicyRule{}, grants: map[string][]grant{},
		names: map[string]bool{}, seen: map[need]bool{}, granters: map[string]bool{},
	}
	objects := readRBAC(s)
	for _, process := range s.Processes {
		for _, binding := range objects.bindingsOf(process.ServiceAccount) {
			for _, role := range objects.rolesOf(binding) {
				p.grants[process.Name] = append(p.grants[process.Name], grant{role.id(), binding.Namespace})
				if !process.Helper {
					p.addRole(role)
				}
			}
		}
	}
	p.total = len(p.unused)
	return p
}

func (p *permissions) addRole(role *rbacObject) {
	for _, rule := range role.Rules {
		for _, single := range validation.BreakdownRule(rule) {
			permission := result.Permission{
				Role: role.id(), Verb: cmp.Or(single.Verbs...), Group: cmp.Or(single.APIGroups...), Resource: cmp.Or(single.Resources...),
				ResourceName: cmp.Or(single.ResourceNames...), URL: cmp.Or(single.NonResourceURLs...),
			}
			if showsInRequests(permission) {
				p.unused[permission], p.names[permission.ResourceName] = single, true
			}
		}
	}
}

// showsInRequests reports whether a use of the permission is a request of its own to the API server. Others are checked
// in the course of another request, such as bind, escalate, use and impersonate, or are checked by a kubelet.
func showsInRequests(p result.Permission) bool {
	resource, subresource, _ := strings.Cut(p.Resource, "/")
	switch {
	case p.URL != "":
		return true
	case subresource == "finalizers",
		p.Group == "" && resource == "nodes" && subresource != "" && subresource != "status",
		p.Group == "" && (resource == "users" || resource == "groups"),
		p.Group == "authentication.k8s.io" && (resource == "userextras" || resource == "uids"),
		p.Group == "certificates.k8s.io" && resource == "signers":
		return false
	}
	return slices.Contains([]string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", rbacv1.VerbAll}, p.Verb)
}

// use strikes off every permission that meets the need. If two do, either may be the one to keep.
func (p *permissions) use(n need) {
	if !p.names[n.name] {
		n.name = ""
	}
	if p.seen[n] {
		return
	}
	p.seen[n] = true
	needed := []rbacv1.PolicyRule{n.rule()}
	for _, g := range p.grants[n.process] {
		if n.grantsRights() {
			p.granters[n.process] = true
		}
		if !g.reaches(n.namespace) {
			continue
		}
		maps.DeleteFunc(p.unused, func(permission result.Permission, rule rbacv1.PolicyRule) bool {
			if permission.Role != g.role {
				return false
			}
			covers, _ := validation.Covers([]rbacv1.PolicyRule{rule}, needed)
			return covers
		})
	}
}

func (p *permissions) figure() *result.RBAC {
	if p.total == 0 {
		return nil
	}
	key := func(p result.Permission) []string {
		return []string{p.Role, p.URL, p.Group, p.Resource, p.ResourceName, p.Verb}
	}
	return &result.RBAC{
		Permissions: p.total, Granters: slices.Sorted(maps.Keys(p.granters)),
		Unused: slices.SortedFunc(maps.Keys(p.unused), func(a, b result.Permission) int { return slices.Compare(key(a), key(b)) }),
	}
}
