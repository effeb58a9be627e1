package subject_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func withInputs(t *testing.T, inputs ...string) *subject.Subject {
	return mustParse(t, withProbe("expect: {http: 'http://h'}\n    apply: ["+strings.Join(inputs, ", ")+"]"))
}

func input(kind, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: example.com/v1, kind: %s, metadata: {%s}, spec: {%s}}", kind, metadata, spec)
}

func TestAnInputUsesThoseThatItNamesOrSelects(t *testing.T) {
	const name = "name: $(NAME)"
	site := func(spec string) string { return input("Site", name, spec) }
	theme := input("Theme", "name: $(NAME)-theme, labels: {look: dark}", "")
	secret, config := input("Secret", name, ""), input("ConfigMap", name, "")
	// Each want has the pairs of user and used, and then the main inputs.
	for _, c := range []struct {
		name, want string
		inputs     []string
	}{
		{"no reference", "[] [0 1]", []string{site("size: 1"), theme}},
		{"by name", "[0>1] [0]", []string{site("theme: $(NAME)-theme"), theme}},
		{"the user comes last", "[1>0] [1]", []string{theme, site("theme: $(NAME)-theme")}},
		{"with its namespace", "[0>1] [0]", []string{site("theme: $(NAMESPACE)/$(NAME)-theme"), theme}},
		{"in a list", "[0>1] [0]", []string{site("themes: [plain, $(NAME)-theme]"), theme}},
		{"in a list of maps", "[0>1] [0]", []string{site("themes: [{name: $(NAME)-theme}]"), theme}},
		{"in an annotation", "[0>1] [0]", []string{input("Site", name+", annotations: {theme: $(NAME)-theme}", ""), theme}},
		{"a longer name", "[] [0 1]", []string{site("theme: $(NAME)-theme-2"), theme}},
		{"by a selector", "[0>1] [0]", []string{site("themeSelector: {matchLabels: {look: dark}}"), theme}},
		{"a selector for another value", "[] [0 1]", []string{site("themeSelector: {matchLabels: {look: light}}"), theme}},
		{"a selector for an empty label", "[] [0 1]", []string{site("nodeSelector: {gpu: ''}"), theme}},
		{"by an expression", "[0>1] [0]", []string{site("selector: {matchExpressions: [{key: look, operator: Exists}]}"), theme}},
		{"by a selector as text", "[0>1] [0]", []string{site("selector: look=dark"), theme}},
		{"by a selector for its name", "[0>1] [0]", []string{site("themeSelector: {name: $(NAME)-theme}"), theme}},
		{"a field that is no selector", "[] [0 1]", []string{site("look: dark"), theme}},
		{"the same label", "[] [0 1]", []string{input("Site", name+", labels: {look: dark}", ""), theme}},
		{"the same name", "[] [0 1]", []string{site(""), secret}},
		{"the key says which of that name", "[0>1] [0 2]", []string{site("secretRef: {name: $(NAME)}"), secret, config}},
		{"a kind says which", "[0>2] [0 1]", []string{site("from: {kind: ConfigMap, name: $(NAME)}"), secret, config}},
		{"nothing says which", "[0>1 0>2] [0]", []string{site("from: $(NAME)"), secret, config}},
		{"each other", "[0>1 1>0] [0 1]", []string{site("theme: $(NAME)-theme"), input("Theme", "name: $(NAME)-theme", "site: $(NAME)")}},
	} {
		p := withInputs(t, c.inputs...).ProbeNamed("p")
		var pairs []string
		for user := range p.Apply {
			for used := range p.Apply {
				if p.Uses(user, used) {
					pairs = append(pairs, fmt.Sprint(user, ">", used))
				}
			}
		}
		wantEqual(t, c.name, fmt.Sprint(pairs, p.MainInputs()), c.want)
	}
}

func TestOrdersAreTheRotationsOfAProbesOwnInputs(t *testing.T) {
	for names, want := range map[string]string{
		"shared":                   "[]",
		"$(NAME)":                  "[[0]]",
		"$(NAME) $(NAME)-b":        "[[0 1] [1 0]]",
		"$(NAME) shared $(NAME)-b": "[[0 2] [2 0]]",

		"$(NAME) $(NAME)-b $(NAME)-c":           "[[0 1 2] [2 1 0] [1 2 0] [0 2 1] [2 0 1] [1 0 2]]",
		"$(NAME) $(NAME)-b $(NAME)-c $(NAME)-d": "[[0 1 2 3] [3 2 1 0] [1 2 3 0] [0 3 2 1] [2 3 0 1] [1 0 3 2] [3 0 1 2] [2 1 0 3]]",
	} {
		var inputs []string
		for name := range strings.FieldsSeq(names) {
			inputs = append(inputs, input("Site", "name: "+name, ""))
		}
		wantEqual(t, names, fmt.Sprint(withInputs(t, inputs...).ProbeNamed("p").Orders()), want)
	}
}

func TestAnOrderMustFitItsProbe(t *testing.T) {
	s := withInputs(t, input("Site", "name: $(NAME)", ""), input("Theme", "name: $(NAME)", ""))
	for step, want := range map[string]string{
		"assemble: {namespace: a, probe: p, order: [2, 1]}":     "",
		"assemble: {namespace: a, probe: p, order: [1]}":        "x.yaml:4: the probe p has 2 inputs, and the order lists 1",
		"dismantle: {namespace: a, probe: p, order: [3, 2, 1]}": "x.yaml:4: the probe p has 2 inputs, and the order lists 3",
		"assemble: {namespace: a, probe: q, order: [2, 1]}":     `x.yaml:4: the subject "s" has no probe "q"`,
	} {
		sc, err := scenario.Parse("x.yaml", []byte("version: 1\nsteps:\n- join: a\n- "+step))
		if err != nil {
			t.Fatal(err)
		}
		if err := s.Accepts(sc); want != "" {
			filetest.WantError(t, err, want)
		} else if err != nil {
			t.Error(err)
		}
	}
}
