package session

import (
	"net/http"

	"k8s.io/client-go/transport"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// actAs makes the harness's requests those of the user that the subject file names, if it names one.
func actAs(user *subject.Identity, admin http.RoundTripper) http.RoundTripper {
	if user == nil {
		return admin
	}
	return transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: user.User, Groups: user.Groups}, admin)
}

// rightsOf returns the manifests that let that user do all that a scenario asks.
func rightsOf(user *subject.Identity) []map[string]any {
	if user == nil {
		return nil
	}
	return []map[string]any{{
		"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": map[string]any{"name": "kubechurn-user"},
		"roleRef":  map[string]any{"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
		"subjects": []any{map[string]any{"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": user.User}},
	}}
}
