package vars_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func lookup(name string) (string, bool) {
	value, ok := map[string]string{"A": "1", "B": "$(A)", "EMPTY": ""}[name]
	return value, ok
}

func TestExpand(t *testing.T) {
	for in, want := range map[string]string{
		"":             "",
		"x$(A)y$(A)":   "x1y1",
		"$(B)":         "$(A)",
		"[$(EMPTY)]":   "[]",
		"$$(A)":        "$(A)",
		"$$$(A)":       "$1",
		"$$(echo $(A)": "$(echo 1",
		"$A ${A} $$ $": "$A ${A} $$ $",
	} {
		if got, err := vars.Expand(in, lookup); got != want || err != nil {
			t.Errorf("Expand(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
	for in, want := range map[string]string{"$(C)": "unknown variable $(C)", "$()": "unknown variable", "$(A": "closing parenthesis"} {
		_, err := vars.Expand(in, lookup)
		filetest.WantError(t, err, want)
	}
}

func TestExpandObjectCopiesDeeply(t *testing.T) {
	build := func(v string) map[string]any {
		return map[string]any{"k" + v: []any{map[string]any{"x": v}, int64(3), nil, true}}
	}
	in := build("$(A)")
	got, err := vars.ExpandObject(in, lookup)
	if err != nil || !reflect.DeepEqual(got, build("1")) {
		t.Errorf("got %v, %v", got, err)
	}
	if !reflect.DeepEqual(in, build("$(A)")) {
		t.Errorf("the original became %v", in)
	}
	_, err = vars.ExpandObject(build("$(C)"), lookup)
	filetest.WantError(t, err, "$(C)")
}

func TestNamesAndMentions(t *testing.T) {
	if got := vars.Names("$(B) $$(C) $(A) $(B) $(D"); !slices.Equal(got, []string{"B", "A"}) {
		t.Errorf("got %q", got)
	}
	value := []map[string]any{{"$(KEY)": []string{"$(ITEM)", "$$(ESCAPED)"}, "m": map[string]string{"k": "$(NAMESPACE)"}}}
	for name, want := range map[string]bool{"KEY": true, "ITEM": true, "NAMESPACE": true, "NAME": false, "ESCAPED": false} {
		if vars.Mentions(value, name) != want {
			t.Errorf("Mentions(%s) is not %v", name, want)
		}
	}
}

func TestScope(t *testing.T) {
	scope := vars.Scope{vars.Namespace, vars.Port, vars.Env}
	if err := scope.Check("$(NAMESPACE) $(PORT_a1) $(ENV_HOME) $$(date)"); err != nil {
		t.Error(err)
	}
	for in, want := range map[string]string{
		"$(NAMESPCE)":  "did you mean $(NAMESPACE)?",
		"$(namespace)": "did you mean $(NAMESPACE)?",
		"$(PROT_HTTP)": "did you mean $(PORT_HTTP)?",
		"$(PORT_)":     "needs a name",
		"$(HOME)":      "write $(ENV_HOME)",
		"$(date +%s)":  "write $$(",
		"$(NONCE)":     "only in a probe's poke",
	} {
		filetest.WantError(t, scope.Check(in), want)
	}
}

func TestAnEnvironmentVariableMayHaveADefault(t *testing.T) {
	t.Setenv("KUBECHURN_TEST_SET", "given")
	const text = "$(ENV_KUBECHURN_TEST_SET:-a) $(ENV_KUBECHURN_TEST_UNSET:-b:-c) <$(ENV_KUBECHURN_TEST_UNSET:-)>"
	if err := errors.Join(vars.Scope{vars.Env}.Check(text), vars.CheckEnv(text)); err != nil {
		t.Error(err)
	}
	if got, err := vars.Expand(text, vars.LookupEnv); got != "given b:-c <>" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	filetest.WantError(t, vars.Scope{vars.Port}.Check("$(ENV_X:-a)"), "cannot be used here")
	filetest.WantError(t, vars.Scope{vars.Env}.Check("$(ENV_X:-$(ENV_Y))"), "unknown variable")
	filetest.WantError(t, vars.Scope{vars.Env}.Check("$(SECRET_X:-a)"), "unknown variable")
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"$(A)", "$$(A)$(B)", "$$$(A)($$$$(", "$(A", "$($(A))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		escaped, err := vars.ExpandObject(vars.Escape(map[string]any{"k": s}), lookup)
		if err != nil || escaped["k"] != s {
			t.Errorf("escaping and expanding %q gave %q, %v", s, escaped["k"], err)
		}
		want, err := vars.Expand(s, lookup)
		if err != nil {
			return
		}
		if got, err := vars.Expand(vars.Replace(s, "A", "1"), lookup); got != want || err != nil {
			t.Errorf("%q in two stages gave %q, %v; want %q", s, got, err, want)
		}
		if !strings.Contains(s, "$(") && want != s {
			t.Errorf("%q became %q", s, want)
		}
	})
}
