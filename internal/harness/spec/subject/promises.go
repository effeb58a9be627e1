package subject

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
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

// Shows reports whether the probe's expectation uses the variable.
func (p *Probe) Shows(variable string) bool {
	if p.Expect.Func != nil {
		return variable == vars.Name && vars.Mentions(p.Apply, variable)
	}
	if answer := p.Expect.HTTP; answer != nil {
		return vars.Mentions([]string{answer.URL, answer.Body}, variable)
	}
	return vars.Mentions(p.Expect.Object, variable)
}

// Restores reports whether the probe promises its result back after that harm or, for "", after any.
func (p *Probe) Restores(harm scenario.Harm) bool {
	return slices.Contains(p.RestoredAfter, harm) || harm == "" && len(p.RestoredAfter) > 0
}

// hasInputOfItsOwn reports whether each use of the probe makes an object that no other shares.
func (p *Probe) hasInputOfItsOwn() bool {
	return slices.ContainsFunc(p.Apply, func(o scenario.Object) bool {
		name := placeOf(o)[0]
		return name == nil || vars.Mentions(name, vars.Name)
	})
}

// CanBeUpdated reports whether a change to finished work would show in its result.
func (p *Probe) CanBeUpdated() bool {
	return p.Shows(vars.Value) || len(p.Poke) > 0 && p.Expect.Changed != ""
}
