package subject

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/that"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// CanBeUpdated reports whether the work of some probe can be updated.
func (s *Subject) CanBeUpdated() bool {
	return slices.ContainsFunc(s.Tenant.Probes, func(p Probe) bool { return p.CanBeUpdated() })
}

// CanWithdraw reports whether some probe has an input of its own.
func (s *Subject) CanWithdraw() bool {
	return slices.ContainsFunc(s.Tenant.Probes, func(p Probe) bool { return p.hasInputOfItsOwn() })
}

// Restores reports whether some probe promises its result back after that harm or, for "", after any.
func (s *Subject) Restores(harm scenario.Harm) bool {
	return slices.ContainsFunc(s.Tenant.Probes, func(p Probe) bool { return p.Restores(harm) })
}

// HasExpressionAbout reports whether some probe asks more of an object of that kind than that it has certain fields.
func (s *Subject) HasExpressionAbout(kind string) bool {
	return slices.ContainsFunc(s.Tenant.Probes, func(p Probe) bool {
		return slices.ContainsFunc(p.Expectations(), func(e Expectation) bool { return e.That != "" && e.Object["kind"] == kind })
	})
}

// Expecting returns a copy of the probe with those expectations.
func (p Probe) Expecting(all ...Expectation) Probe {
	p.Expect, p.Also = all[0], append([]Expectation(nil), all[1:]...)
	return p
}

// Expectations returns all that must hold for the work to be done.
func (p *Probe) Expectations() []Expectation { return append([]Expectation{p.Expect}, p.Also...) }

// Parts returns a probe for each expectation, with the promises that apply to it.
func (p *Probe) Parts() []*Probe {
	if len(p.Also) == 0 {
		return []*Probe{p}
	}
	var parts []*Probe
	for _, e := range p.Expectations() {
		part := p.Expecting(e)
		part.RestoredAfter = slices.DeleteFunc(slices.Clone(p.RestoredAfter), func(harm scenario.Harm) bool {
			return !e.IsOneObject() || p.IsInput(e.Object) || harm == scenario.Edit && !hasEditableValue(e.Object)
		})
		part.GoneAfterLeave = p.GoneAfterLeave && !p.IsInput(e.Object)
		parts = append(parts, &part)
	}
	return parts
}

// IsOneObject is false for a URL, a function and an expression over a list of objects.
func (e Expectation) IsOneObject() bool {
	return e.Object != nil && !that.IsOverList(vars.Sample(e.That))
}

// IsInput reports whether the pattern names one of the probe's inputs.
func (p *Probe) IsInput(pattern scenario.Object) bool {
	return slices.ContainsFunc(p.Apply, func(input scenario.Object) bool { return identityOf(input) == identityOf(pattern) })
}

// identityOf is the same for two templates of one object, in whichever API version.
func identityOf(template scenario.Object) string {
	o := unstructured.Unstructured{Object: template}
	return fmt.Sprint(o.GroupVersionKind().GroupKind(), "/", cmp.Or(o.GetNamespace(), "$(NAMESPACE)"), "/", o.GetName())
}

// Shows reports whether one of the probe's expectations uses the variable.
func (p *Probe) Shows(variable string) bool {
	return slices.ContainsFunc(p.Expectations(), func(e Expectation) bool {
		switch {
		case e.Func != nil:
			return variable == vars.Name && vars.Mentions(p.Apply, variable)
		case e.HTTP != nil:
			return vars.Mentions([]string{e.HTTP.URL, e.HTTP.Body}, variable)
		}
		return vars.Mentions([]any{e.Object, e.That}, variable)
	})
}

// ShowsAsChange reports whether one of the probe's expectations is a change in a field.
func (p *Probe) ShowsAsChange() bool {
	return slices.ContainsFunc(p.Expectations(), func(e Expectation) bool { return e.Changed != "" })
}

// Restores reports whether the probe promises its result back after that harm or, for "", after any.
func (p *Probe) Restores(harm scenario.Harm) bool {
	return slices.Contains(p.RestoredAfter, harm) || harm == "" && len(p.RestoredAfter) > 0
}

// hasInputOfItsOwn reports whether each use of the probe makes an object that no other shares.
func (p *Probe) hasInputOfItsOwn() bool { return slices.ContainsFunc(p.Apply, isOwnInput) }

func isOwnInput(template scenario.Object) bool {
	name := placeOf(template)[0]
	return name == nil || vars.Mentions(name, vars.Name)
}

// CanBeUpdated reports whether a change to finished work would show in its result.
func (p *Probe) CanBeUpdated() bool {
	return p.Shows(vars.Value) || len(p.Poke) > 0 && p.ShowsAsChange()
}
