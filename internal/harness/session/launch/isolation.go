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

// hostCredentials returns the folder that a child must not see, or "".
func hostCredentials() string {
	if HostHasToken() {
		return pod.AccountDir
	}
	return ""
}

// inheritedNames are the only variables of the user's that a process gets without asking. Any other may be a
// credential, which the process could use under a fault or print into a report, or may lead it to a real cluster.
var inheritedNames = []string{"PATH", "TZ", "LANG", "LC_ALL", "LC_CTYPE"}

// inheritedEnv is never nil, which to child.Start would mean the whole environment.
func inheritedEnv() []string {
	env := []string{}
	for _, name := range inheritedNames {
		if value, isSet := os.LookupEnv(name); isSet {
			env = append(env, name+"="+value)
		}
	}
	return env
}
