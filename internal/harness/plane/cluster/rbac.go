package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
)

// settleRBAC returns when changes to the RBAC objects among changed are in effect.
func (c *Cluster) settleRBAC(ctx context.Context, changed []object) error {
	if !slices.ContainsFunc(changed, func(o object) bool { return o.GroupVersionKind().Group == rbacv1.GroupName }) {
		return nil
	}
	if err := c.await(ctx, "ClusterRoles to be aggregated", c.aggregateRoles); err != nil {
		return err
	}
	return c.awaitAuthorizer(ctx)
}

// aggregateRoles fills in aggregated ClusterRoles, as kube-controller-manager would. Without that, "view", "edit" and
// "admin" grant nothing. It returns false if it met a conflict and must be called again.
func (c *Cluster) aggregateRoles(ctx context.Context) (bool, error) {
	client := c.Typed.RbacV1().ClusterRoles()
	roles, err := client.List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	settled := true
	for i := range roles.Items {
		role := &roles.Items[i]
		if role.AggregationRule == nil {
			continue
		}
		rules := aggregatedRules(role, roles.Items, map[string]bool{})
		if equality.Semantic.DeepEqual(rules, role.Rules) {
			continue
		}
		role.Rules = rules
		if _, err := client.Update(ctx, role, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
			settled = false
		} else if ignoreNotFound(err) != nil {
			return false, err
		}
	}
	return settled, nil
}

func aggregatedRules(role *rbacv1.ClusterRole, all []rbacv1.ClusterRole, visited map[string]bool) []rbacv1.PolicyRule {
	if visited[role.Name] {
		return nil
	}
	visited[role.Name] = true
	if role.AggregationRule == nil {
		return role.Rules
	}
	var rules []rbacv1.PolicyRule
	for _, term := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&term)
		for i := range all {
			if err == nil && selector.Matches(labels.Set(all[i].Labels)) {
				rules = append(rules, aggregatedRules(&all[i], all, visited)...)
			}
		}
	}
	return rules
}

// awaitAuthorizer writes a marker of each of the four RBAC kinds and waits until they grant what they say. The
// authorizer sees each kind's changes in order, so by then it has seen all earlier ones.
func (c *Cluster) awaitAuthorizer(ctx context.Context) error {
	const namespace = metav1.NamespaceSystem
	name := "kubechurn-marker-" + rand.String(10)
	named := metav1.ObjectMeta{Name: name}
	user := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}}
	grant := func(verb string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{Verbs: []string{verb}, APIGroups: []string{""}, Resources: []string{name}}}
	}
	rbac, create, remove := c.Typed.RbacV1(), metav1.CreateOptions{}, metav1.DeleteOptions{}
	defer func() { // a marker left behind grants nothing that exists
		_ = rbac.Roles(namespace).Delete(ctx, name, remove)
		_ = rbac.RoleBindings(namespace).Delete(ctx, name, remove)
		_ = rbac.ClusterRoles().Delete(ctx, name, remove)
		_ = rbac.ClusterRoleBindings().Delete(ctx, name, remove)
	}()
	var errs [4]error
	_, errs[0] = rbac.Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: named, Rules: grant("get")}, create)
	_, errs[1] = rbac.RoleBindings(namespace).Create(ctx,
		&rbacv1.RoleBinding{ObjectMeta: named, Subjects: user, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}}, create)
	_, errs[2] = rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: named, Rules: grant("list")}, create)
	_, errs[3] = rbac.ClusterRoleBindings().Create(ctx,
		&rbacv1.ClusterRoleBinding{ObjectMeta: named, Subjects: user, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}}, create)
	if err := errors.Join(errs[:]...); err != nil {
		return fmt.Errorf("check that RBAC is in effect: %w", err)
	}
	return c.await(ctx, "RBAC to take effect", func(ctx context.Context) (bool, error) {
		for _, verb := range []string{"get", "list"} {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: name, ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Resource: name},
			}}
			review, err := c.Typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, create)
			if err != nil || !review.Status.Allowed {
				return false, err
			}
		}
		return true, nil
	})
}
