package vars

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// The variables of subject and scenario files. Port, Env and Secret are prefixes. Secret is in scope wherever Env is.
const (
	Namespace  = "NAMESPACE"
	Name       = "NAME"
	Value      = "VALUE"
	Nonce      = "NONCE"
	Kubeconfig = "KUBECONFIG"
	Token      = "TOKEN"
	Cycle      = "CYCLE"
	TmpDir     = "TMPDIR"
	CertDir    = "CERT_DIR"
	Replica    = "REPLICA"
	Pod        = "POD"
	Port       = "PORT_"
	Env        = "ENV_"
	Secret     = "SECRET_"
)

var (
	identifier = regexp.MustCompile(`^\w+$`)
	prefixed   = regexp.MustCompile(`^(PORT_|ENV_|SECRET_)\w+$`)
	// defaulted matches ENV_X:-TEXT, which as in a shell stands for TEXT if X is unset or empty.
	defaulted = regexp.MustCompile(`^ENV_(\w+):-([^$(]*)$`)
)

// Scope lists the variables that may stand in one place of a file.
type Scope []string

// With returns a wider scope.
func (s Scope) With(names ...string) Scope { return slices.Concat(s, names) }

// Check refuses a reference that is malformed, unknown or out of place.
func (s Scope) Check(text string) error {
	for _, name := range Names(text) {
		if err := s.checkName(name); err != nil {
			return err
		}
	}
	_, err := Expand(text, func(string) (string, bool) { return "", true })
	return err
}

func (s Scope) checkName(name string) error {
	kind := name
	if m := prefixed.FindStringSubmatch(name); m != nil {
		kind = strings.Replace(m[1], Secret, Env, 1)
	} else if defaulted.MatchString(name) {
		kind = Env
	} else if name == Port || name == Env || name == Secret {
		return fmt.Errorf("$(%s) needs a name after the underscore", name)
	}
	if slices.Contains(s, kind) {
		return nil
	}
	if place := placeOf(kind); place != "" {
		return fmt.Errorf("$(%s) cannot be used here, only %s", name, place)
	}
	if !identifier.MatchString(name) {
		return fmt.Errorf("unknown variable %q; write $$( for a literal $(", "$("+name+")")
	}
	if near := s.nearest(name); near != "" {
		return fmt.Errorf("unknown variable $(%s); did you mean $(%s)?", name, near)
	}
	return fmt.Errorf("unknown variable $(%s); write $(ENV_%[1]s) for an environment variable, or $$( for a literal $(", name)
}

func (s Scope) nearest(name string) string {
	_, suffix, _ := strings.Cut(name, "_")
	if suffix == "" {
		suffix = "X"
	}
	candidates := slices.Clone(s)
	for i, c := range candidates {
		if c == Port || c == Env {
			candidates[i] += suffix
		}
	}
	return yamlfile.Nearest(name, candidates)
}

func placeOf(kind string) string {
	switch kind {
	case Namespace:
		return "under tenant in a subject file"
	case Name, Value:
		return "in a probe"
	case Nonce:
		return "in a probe's poke"
	case Kubeconfig, Token, CertDir, Replica:
		return "within a process"
	case Pod:
		return "in an answer to exec"
	case Cycle:
		return "inside a scenario's repeat"
	case TmpDir, Port, Env:
		return "in processes, under tenant, and in a scenario's objects and URLs"
	}
	return ""
}

// LookupEnv resolves $(ENV_X) and $(SECRET_X) to the environment variable X, and knows no other name.
// A value that has been looked up as a secret is masked from then on.
func LookupEnv(name string) (string, bool) {
	if m := defaulted.FindStringSubmatch(name); m != nil {
		return cmp.Or(os.Getenv(m[1]), m[2]), true
	}
	variable, isEnv := envVariable(name)
	if !isEnv {
		return "", false
	}
	value, isSet := os.LookupEnv(variable)
	if strings.HasPrefix(name, Secret) {
		secret.Keep(value)
	}
	return value, isSet
}

func envVariable(name string) (string, bool) {
	if variable, isSecret := strings.CutPrefix(name, Secret); isSecret {
		return variable, true
	}
	return strings.CutPrefix(name, Env)
}

// CheckEnv refuses a value that refers to an environment variable that is not set.
func CheckEnv(value any) error {
	for _, name := range NamesIn(value) {
		variable, isEnv := envVariable(name)
		if _, set := LookupEnv(name); isEnv && !set {
			return fmt.Errorf("$(%s) needs the environment variable %s, which is not set", name, variable)
		}
	}
	return nil
}

// Sample fills in every variable with a digit, which fits in a name, a label and a port,
// so that the rest of the text can be checked before the values are known.
func Sample(text string) string {
	sample, err := Expand(text, func(string) (string, bool) { return "1", true })
	if err != nil {
		return text
	}
	return sample
}
