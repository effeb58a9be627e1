package specimen

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// accounts makes a ServiceAccount before each echo. Its name is fixed, so making it twice is harmless.
func accounts(c *controller) {
	c.makeAccounts(func(echo string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: echo} })
}

func (c *controller) makeAccounts(named func(echo string) metav1.ObjectMeta) {
	var made sync.Map
	create := c.create
	c.create = func(ctx context.Context, echo *corev1.Secret) error {
		input := echo.OwnerReferences[0].UID
		if _, ok := made.Load(input); !ok {
			account := &corev1.ServiceAccount{ObjectMeta: named(echo.Name)}
			account.OwnerReferences = echo.OwnerReferences
			_, err := c.client.CoreV1().ServiceAccounts(echo.Namespace).Create(ctx, account, metav1.CreateOptions{})
			if ignoreExists(err) != nil {
				return err
			}
			made.Store(input, true)
		}
		return create(ctx, echo)
	}
}
