package scaffold

import (
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// SecretValue is a value that was taken out of a sample's Secret, because the subject file gets committed.
type SecretValue struct {
	// Variable is the environment variable from which the probe takes it.
	Variable string
	// Place says where the sample has it, such as "data.password of the Secret db".
	Place string

	value string
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// takeSecrets puts a variable in place of each value in a Secret, also one under a misspelt key.
func (s *Sample) takeSecrets(input scenario.Object, name string) {
	if input["kind"] != "Secret" {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(input)) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, key) {
			input[key] = s.takeValues(input[key], name, []string{key})
		}
	}
}

func (s *Sample) takeValues(value any, name string, path []string) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = s.takeValues(value[key], name, append(path, key))
		}
		return value
	case []any:
		for i, item := range value {
			value[i] = s.takeValues(item, name, path)
		}
		return value
	}
	// This undoes the escaping of "$(". It fails on a value that has already become a variable, such as $(NAMESPACE).
	text, err := vars.Expand(fmt.Sprint(value), func(string) (string, bool) { return "", false })
	if err != nil || text == "" {
		return value
	}
	variable := notInVariable.ReplaceAllString(strings.ToUpper("SAMPLE_"+name+"_"+path[len(path)-1]), "_")
	for slices.ContainsFunc(s.Secrets, func(other SecretValue) bool { return other.Variable == variable }) {
		variable += "_"
	}
	s.Secrets = append(s.Secrets, SecretValue{Variable: variable, Place: strings.Join(path, ".") + " of the Secret " + name, value: text})
	return "$(" + vars.Secret + variable + ")"
}

// ExportSecrets sets the variables in this process, and has their values masked in all that it prints.
func (s Sample) ExportSecrets() error {
	for _, v := range s.Secrets {
		secret.Keep(v.value)
		// A controller sees, and may log, the decoded form of a Secret's data.
		if decoded, err := base64.StdEncoding.DecodeString(v.value); err == nil && strings.HasPrefix(v.Place, "data.") {
			secret.Keep(string(decoded))
		}
		if err := os.Setenv(v.Variable, v.value); err != nil {
			return fmt.Errorf("%s cannot be put in an environment variable: %w", v.Place, err)
		}
	}
	return nil
}
