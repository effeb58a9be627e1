package scenario

import "github.com/kubechurn/kubechurn/internal/harness/spec/vars"

// Change edits the inputs of the namespaces' work, as one of a probe's changes says.
type Change struct {
	Namespaces []string `file:"namespace,required,single,short" doc:"One namespace or a list."`
	Probe      string   `file:"probe" doc:"The probe whose work is changed."`
	Name       string   `file:"name" doc:"One of that probe's changes. Without it, the scenario is run once for each change of each probe, or of the named one. The changes that come before it in the subject file are then made first, each in calm."`
	Together   bool     `file:"together" doc:"Without name: make those earlier changes here instead, with no wait between them."`
}

// Vary gives a member a probe's input with further patches.
type Vary struct {
	Namespaces []string `file:"namespace,required,single,short" doc:"One namespace or a list."`
	Probe      string   `file:"probe" doc:"The probe whose input is varied."`
	Patches    []Object `file:"patches,single,free" doc:"Merge patches of the input. Those that a dry run refuses are left out. Without patches, the scenario is run for each input that the CRD's schema suggests."`
}

func (ch *Change) definition() definition {
	def := onNamespaces("change", ch.Namespaces, mustBeMember, calls(Actor.Change, ch))
	if def.needs = needsProbe(ch.Probe); ch.Name != "" {
		def.text, def.needs.Change = def.text+" ("+ch.Name+")", ch.Name
	}
	def.check = func(c *stepChecker) {
		c.fixedName(&ch.Probe)
		c.fixedName(&ch.Name)
		c.refuseIf(ch.Name != "" && ch.Probe == "", &ch.Name, "the name of a change needs its probe")
		c.refuseIf(ch.Name != "" && ch.Together, &ch.Together, "together is for a change without a name")
	}
	return def
}

func (v *Vary) definition() definition {
	def := onNamespaces("vary", v.Namespaces, mustBeMember, calls(Actor.Vary, v))
	def.needs = needsProbe(v.Probe)
	def.needs.Texts = v.Patches
	def.check = func(c *stepChecker) {
		c.fixedName(&v.Probe)
		c.refuseIf(v.Patches != nil && v.Probe == "", &v.Patches, "patches need the probe whose input they vary")
		for i := range v.Patches {
			c.variables(&v.Patches[i], v.Patches[i], vars.Name, vars.Value, vars.Namespace)
		}
	}
	return def
}

func needsProbe(name string) (needs Needs) {
	if name != "" {
		needs.Probes = []string{name}
	}
	return needs
}
