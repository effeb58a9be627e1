package pod

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// adminName is the ServiceAccount of a Pod that names none. It has an administrator's rights, and unlike the
// administrator's own token, its token can be rotated.
const adminName = "kubechurn-admin"

// AccountOf returns the process's ServiceAccount as namespace/name, or "" for the administrator.
func AccountOf(p subject.Process) string {
	if p.Pod {
		return cmp.Or(p.ServiceAccount, "default/"+adminName)
	}
	return p.ServiceAccount
}

// Accounts returns the manifests of the ServiceAccounts that Pods need and the subject does not bring: "default", which
// a real cluster would create, and adminName with its binding.
func Accounts(processes []subject.Process) (manifests []map[string]any) {
	var seen []string
	for _, p := range processes {
		namespace, name, _ := strings.Cut(AccountOf(p), "/")
		if !p.Pod || p.ServiceAccount != "" && name != "default" || slices.Contains(seen, AccountOf(p)) {
			continue
		}
		seen = append(seen, AccountOf(p))
		manifests = append(manifests, map[string]any{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": map[string]any{"namespace": namespace, "name": name}})
		if p.ServiceAccount == "" {
			manifests = append(manifests, map[string]any{
				"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": map[string]any{"name": name},
				"roleRef":  map[string]any{"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
				"subjects": []any{map[string]any{"kind": "ServiceAccount", "namespace": namespace, "name": name}},
			})
		}
	}
	return manifests
}
