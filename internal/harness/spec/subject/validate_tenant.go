package subject

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

var dottedPath = regexp.MustCompile(`^[^.\s]+(\.[^.\s]+)*$`)

func (v *validator) tenant(t *tenantSection, everywhere vars.Scope) {
	v.variables(vars.Scope{}, &t.As)
	v.variables(everywhere, &t.Setup)
	for _, action := range t.Setup {
		if e := action.Expect; e != nil {
			v.report(&e.That, scenario.CheckThat(e.That, e.Object))
		}
	}
	scope := everywhere.With(vars.Namespace)
	v.variables(scope, &t.Join, &t.Leave)
	v.refuseIf(t.Join == nil, &t.Join, "join has no value; write {} if it is meant to be empty")
	for i := range t.Join {
		v.labels(&t.Join[i].Labels)
	}
	for _, action := range t.Leave {
		for i, key := range action.Labels {
			v.report(&action.Labels[i], checkLabel(key, ""))
		}
	}
	v.refuseIf(t.Join.Everyone() && v.source[&t.Leave] != nil, &t.Leave, "leave has nothing to undo: with join: {}, every namespace is a tenant")
	var probes []string
	for i := range t.ProbeEntries {
		p := &t.ProbeEntries[i]
		probes = v.uniqueName("probe", &p.Name, probes)
		v.probe(p, scope.With(vars.Name, vars.Value))
	}
}

func (v *validator) labels(labels *map[string]string) {
	for _, entry := range v.entries(labels) {
		if err := checkLabel(entry.Key, entry.Text); v.err == nil && err != nil {
			v.err = entry.Errorf("%w", err)
		}
	}
}

func checkLabel(key, value string) error {
	if problems := validation.IsQualifiedName(vars.Sample(key)); len(problems) > 0 {
		return fmt.Errorf("%s is not a label key: %s", yamlfile.Quote(key), problems[0])
	}
	if problems := validation.IsValidLabelValue(vars.Sample(value)); len(problems) > 0 {
		return fmt.Errorf("%s is not a label value: %s", yamlfile.Quote(value), problems[0])
	}
	return nil
}

func (v *validator) probe(p *probeEntry, scope vars.Scope) {
	v.variables(scope, &p.Apply, &p.Expectations)
	v.variables(scope.With(vars.Nonce), &p.Poke)
	for i := range p.Expectations {
		v.expectation(&p.Expectations[i], p)
	}
	v.refuseIf(slices.Contains(p.GoneAfter, "delete") && len(p.Apply) == 0, &p.GoneAfter, "goneAfter: delete needs an input to delete, but apply is empty")
	v.updateAndDamage(p)
	var changes []string
	for i := range p.Changes {
		changes = v.uniqueName("change", &p.Changes[i].Name, changes)
		v.change(&p.Changes[i], p, scope)
	}
}

func (v *validator) change(c *Change, p *probeEntry, scope vars.Scope) {
	v.variables(scope, &c.Patch, &c.Expect)
	v.refuseIf(p.InputFor(c.Patch) < 0, &c.Patch, "this patch fits none of the probe's inputs: it needs one with $(NAME) in its name, and with the patch's kind and name if it has those")
	for i := range c.Expect {
		e := &c.Expect[i]
		v.expectation(e, &probeEntry{})
		v.refuseIf(e.Changed != "", &e.Changed, "a change cannot expect changed: name the new value, or use that")
	}
}

func (v *validator) expectation(e *Expectation, p *probeEntry) {
	v.report(&e.That, scenario.CheckThat(e.That, e.Object))
	if e.Changed != "" {
		v.refuseIf(!e.IsOneObject(), &e.Changed, "changed needs an object to look at")
		v.refuseIf(!dottedPath.MatchString(e.Changed), &e.Changed, "changed must be a dotted path such as metadata.generation, not %s", yamlfile.Quote(e.Changed))
	}
	if h := e.HTTP; h != nil {
		v.report(&h.URL, scenario.CheckURL(h.URL))
		v.refuseIf(len(p.GoneAfter) > 0 && h.Status == h.GoneStatus, &p.GoneAfter, "status and goneStatus are both %d, so a result could not be told from one that is gone", h.Status)
	}
}

// updateAndDamage checks the parts of a probe that the update and damage steps rely on.
func (v *validator) updateAndDamage(p *probeEntry) {
	for _, inputs := range [][]scenario.Object{p.Apply, p.Poke} {
		for i := range inputs {
			v.refuseIf(vars.Mentions(placeOf(inputs[i]), vars.Value), &inputs[i], "$(VALUE) changes with each update, so it cannot name an input: use $(NAME)")
			v.refuseIf(placeOf(inputs[i])[0] == nil && vars.Mentions(inputs[i], vars.Value), &inputs[i], "an input that holds $(VALUE) needs a name, under which it is updated")
		}
	}
	whole := p.Expecting(p.Expectations...)
	v.refuseIf(whole.Shows(vars.Value) && !vars.Mentions([]any{p.Apply, p.Poke}, vars.Value), &p.Expectations, "the result cannot hold $(VALUE), since no input does")
	damageable := slices.DeleteFunc(whole.Parts(), func(part *Probe) bool {
		return !part.Expect.IsOneObject() || len(whole.Also) > 0 && p.IsInput(part.Expect.Object)
	})
	v.refuseIf(len(p.RestoredAfter) > 0 && len(damageable) == 0, &p.RestoredAfter, "restoredAfter needs an object to damage")
	v.refuseIf(slices.Contains(p.RestoredAfter, scenario.Edit) && !slices.ContainsFunc(damageable, func(part *Probe) bool { return hasEditableValue(part.Expect.Object) }),
		&p.RestoredAfter, "restoredAfter: edit needs a field to edit: expect $(VALUE) in one, other than the name")
}

func placeOf(object scenario.Object) []any {
	metadata, _ := object["metadata"].(map[string]any)
	return []any{metadata["name"], metadata["generateName"], metadata["namespace"]}
}

func hasEditableValue(object scenario.Object) bool {
	rest := vars.ReplaceObject(object, vars.Name, "name")
	for _, key := range []string{"name", "generateName", "namespace"} {
		unstructured.RemoveNestedField(rest, "metadata", key)
	}
	return vars.Mentions(rest, vars.Value)
}
