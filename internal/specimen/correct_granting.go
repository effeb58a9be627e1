package specimen

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// granter keeps a ClusterRole for each tenant.
type granter struct {
	*controller
	namespaces, roles cache.SharedIndexInformer
	grant             func(ctx context.Context, namespace string) error
	revoke            func(context.Context, *rbacv1.ClusterRole) error
}

// granting adds that job. Each adjustment is applied before it starts.
func granting(adjustments ...func(*granter)) part {
	return func(c *controller) {
		c.background = append(c.background, func() {
			all, own := c.factory(metav1.NamespaceAll, ""), c.factory(metav1.NamespaceAll, echoLabel)
			g := &granter{controller: c, namespaces: all.Core().V1().Namespaces().Informer(), roles: own.Rbac().V1().ClusterRoles().Informer()}
			g.grant, g.revoke = g.createRole, g.deleteRole
			for _, adjust := range adjustments {
				adjust(g)
			}
			c.group.Go(func() { c.runFactory(all) })
			c.group.Go(func() { c.runFactory(own) })
			if cache.WaitFor(c.ctx, "", g.namespaces.HasSyncedChecker(), g.roles.HasSyncedChecker()) {
				queue := newQueue[cache.ObjectName]()
				c.addHandler(g.namespaces, onChange(queue.Add))
				c.addHandler(g.roles, onChange(queue.Add))
				c.drainConcurrently(queue, g.reconcile)
			}
		})
	}
}

func (g *granter) reconcile(name cache.ObjectName) error {
	ctx, cancel := context.WithTimeout(g.ctx, syncTimeout)
	defer cancel()
	ns, role := cached[corev1.Namespace](g.namespaces.GetStore(), "", name.Name), cached[rbacv1.ClusterRole](g.roles.GetStore(), "", name.Name)
	switch isDue := ns != nil && isTenant(ns); {
	case isDue && role == nil:
		return g.grant(ctx, name.Name)
	case !isDue && role != nil && metav1.GetControllerOf(role) == nil:
		return g.revoke(ctx, role)
	}
	return nil
}

func (g *granter) createRole(ctx context.Context, namespace string) error {
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: map[string]string{echoLabel: "grant"}}}
	_, err := g.client.RbacV1().ClusterRoles().Create(ctx, role, metav1.CreateOptions{})
	return ignoreExists(err)
}

func (g *granter) deleteRole(ctx context.Context, role *rbacv1.ClusterRole) error {
	return ignoreNotFound(g.client.RbacV1().ClusterRoles().Delete(ctx, role.Name, *metav1.NewPreconditionDeleteOptions(string(role.UID))))
}
