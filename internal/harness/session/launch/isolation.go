package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
)

// HostHasToken reports whether kubechurn itself runs with the credentials of a real cluster's Pod.
func HostHasToken() bool {
	token, err := os.Open(filepath.Join(pod.AccountDir, "token"))
	if err == nil {
		_ = token.Close()
	}
	return err == nil
}

// hostCredentials returns the folder that a child must not see, or "".
func hostCredentials() string {
	if HostHasToken() {
		return pod.AccountDir
	}
	return ""
}

// inheritedEnv is the caller's environment without whatever could lead a process to a real cluster, or through an
// HTTP proxy, which some clients use even for loopback.
func inheritedEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "KUBERNETES_SERVICE_") || strings.HasPrefix(name, "KUBERNETES_PORT") ||
			slices.Contains([]string{"KUBECONFIG", "HOME", "TMPDIR", "KUBERNETES_MASTER", "USE_EXISTING_CLUSTER"}, name) ||
			slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}, strings.ToUpper(name))
	})
}
