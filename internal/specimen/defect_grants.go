package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

// grantOutlivesNamespace leaves a deleted namespace's role to a garbage collector that knows nothing of it.
func grantOutlivesNamespace(g *granter) {
	g.revoke = func(ctx context.Context, role *rbacv1.ClusterRole) error {
		if ns := cached[corev1.Namespace](g.namespaces.GetStore(), "", role.Name); ns == nil || ns.DeletionTimestamp != nil {
			return nil
		}
		return g.deleteRole(ctx, role)
	}
}

// grantOutlivesDowntime revokes only what this process has granted.
func grantOutlivesDowntime(g *granter) {
	var granted sync.Map
	g.grant = func(ctx context.Context, namespace string) error {
		granted.Store(namespace, true)
		return g.createRole(ctx, namespace)
	}
	g.revoke = func(ctx context.Context, role *rbacv1.ClusterRole) error {
		if _, isOurs := granted.Load(role.Name); !isOurs {
			return nil
		}
		return g.deleteRole(ctx, role)
	}
}

// failedRevokeDone only logs a delete that fails, and never tries one twice.
func failedRevokeDone(g *granter) {
	var tried sync.Map
	g.revoke = func(ctx context.Context, role *rbacv1.ClusterRole) error {
		if _, again := tried.LoadOrStore(role.UID, true); !again {
			g.log.Info("role revoked", "error", g.deleteRole(ctx, role))
		}
		return nil
	}
}
