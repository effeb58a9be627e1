package cluster

import (
	"context"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// tokenSeconds matches the week for which envtest's certificates are good.
const tokenSeconds = 7 * 24 * 60 * 60

// Token returns a bearer token for the ServiceAccount "namespace/name", or for a cluster administrator if
// serviceAccount is empty. It is good for a week.
func (c *Cluster) Token(ctx context.Context, serviceAccount string) (string, error) {
	if serviceAccount == "" {
		return c.adminToken, nil
	}
	namespace, name, _ := strings.Cut(serviceAccount, "/")
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return "", fmt.Errorf("ServiceAccount %q is not of the form namespace/name", serviceAccount)
	}
	// Vary the lifetime, since two tokens that are issued in the same second with the same lifetime may be identical.
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(tokenSeconds + c.tokens.Add(1))}}
	request, err := c.Typed.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if apierrors.IsNotFound(err) {
		return "", fmt.Errorf("ServiceAccount %s does not exist: add it to the manifests", serviceAccount)
	}
	if err != nil {
		return "", fmt.Errorf("get a token for ServiceAccount %s: %w", serviceAccount, err)
	}
	// The authenticator's cache may still hold an earlier account of the same name.
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: request.Status.Token}}
	return request.Status.Token, c.await(ctx, "the token of "+serviceAccount+" to be accepted", func(ctx context.Context) (bool, error) {
		answer, err := c.Typed.AuthenticationV1().TokenReviews().Create(ctx, review, metav1.CreateOptions{})
		return err == nil && answer.Status.Authenticated, err
	})
}
