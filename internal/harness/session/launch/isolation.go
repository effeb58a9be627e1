package launch

import (
	"os"
	"path/filepath"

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

// hostCredentials returns the folder with the host's own ServiceAccount token, which a child must not see, or "".
func hostCredentials() string {
	if HostHasToken() {
		return pod.AccountDir
	}
	return ""
}

// inheritedNames are the only environment variables that a process inherits from the user. Any other may lead it to a
// real cluster, or hold a credential that it could use or print into a report.
var inheritedNames = []string{"PATH", "TZ", "LANG", "LC_ALL", "LC_CTYPE"}

// inheritedEnv returns those variables. It never returns nil, which child.Start would take for the whole environment.
func inheritedEnv() []string {
	env := []string{}
	for _, name := range inheritedNames {
		if value, isSet := os.LookupEnv(name); isSet {
			env = append(env, name+"="+value)
		}
	}
	return env
}
