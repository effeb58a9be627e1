package subject

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Accepts refuses a scenario that names a process or probe that the subject lacks, or an environment variable that is not set.
func (s *Subject) Accepts(sc *scenario.Scenario) error {
	var first error
	scenario.Walk(sc.Steps, func(step scenario.Step) {
		if first != nil {
			return
		}
		if err := s.provides(step.Needs()); err != nil {
			first = sc.Errorf(step, "%w", err)
		}
	})
	return first
}

func (s *Subject) provides(needs scenario.Needs) error {
	var names []string
	for _, p := range s.Tenant.Probes {
		names = append(names, p.Name)
	}
	for _, name := range needs.Probes {
		if err := s.checkHas("probe", name, names); err != nil {
			return err
		}
	}
	if needs.Change != "" {
		var changes []string
		for _, c := range s.ProbeNamed(needs.Probes[0]).Changes {
			changes = append(changes, c.Name)
		}
		if err := s.checkHas("change", needs.Change, changes); err != nil {
			return err
		}
	}
	if needs.Inputs > 0 && needs.Inputs != len(s.ProbeNamed(needs.Probes[0]).Apply) {
		return fmt.Errorf("the probe %s has %d inputs, and the order lists %d", needs.Probes[0], len(s.ProbeNamed(needs.Probes[0]).Apply), needs.Inputs)
	}
	return cmp.Or(s.checkProcess(needs.Process), vars.CheckEnv(needs.Texts))
}

func (s *Subject) checkProcess(name string) error {
	var names []string
	for _, p := range s.Processes {
		names = append(names, p.Name)
	}
	return s.checkHas("process", name, names)
}

func (s *Subject) checkHas(what, name string, names []string) error {
	if name == "" || slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("the subject %s has no %s %q%s", yamlfile.Quote(s.Name), what, name, yamlfile.Suggest(name, names))
}
