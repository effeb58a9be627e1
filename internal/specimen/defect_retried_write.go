package specimen

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// chargesTwice adds an entry to a ledger on each input. When the reply is lost, the retry adds a second.
func chargesTwice(c *controller) {
	var charged sync.Map
	create := c.create
	c.create = func(ctx context.Context, echo *corev1.Secret) error {
		if _, done := charged.Load(echo.OwnerReferences[0].UID); !done {
			inputs := c.client.CoreV1().ConfigMaps(echo.Namespace)
			input, err := inputs.Get(ctx, echo.OwnerReferences[0].Name, metav1.GetOptions{})
			if err != nil {
				return ignoreNotFound(err)
			}
			metav1.SetMetaDataAnnotation(&input.ObjectMeta, "example.com/ledger", input.Annotations["example.com/ledger"]+"echo;")
			if _, err := inputs.Update(ctx, input, metav1.UpdateOptions{}); err != nil {
				return err
			}
			charged.Store(input.UID, true)
		}
		return create(ctx, echo)
	}
}

// remakesAccount does not trust an account that it finds, and so deletes one that may be in use and makes another.
func remakesAccount(c *controller) {
	var made sync.Map
	create := c.create
	c.create = func(ctx context.Context, echo *corev1.Secret) error {
		if _, done := made.Load(echo.OwnerReferences[0].UID); !done {
			accounts := c.client.CoreV1().ServiceAccounts(echo.Namespace)
			_, err := accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: echo.ObjectMeta}, metav1.CreateOptions{})
			if apierrors.IsAlreadyExists(err) {
				return errors.Join(err, accounts.Delete(ctx, echo.Name, metav1.DeleteOptions{}))
			}
			if err != nil {
				return err
			}
			made.Store(echo.OwnerReferences[0].UID, true)
		}
		return create(ctx, echo)
	}
}
