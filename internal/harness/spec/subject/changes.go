package subject

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// IsPromised reports whether the controller must carry the change out.
func (c *Change) IsPromised() bool { return len(c.Expect) > 0 }

// HasChanges reports whether some probe lists changes.
func (s *Subject) HasChanges() bool {
	return slices.ContainsFunc(s.Tenant.Probes, func(p Probe) bool { return len(p.Changes) > 0 })
}

// ProbeNamed returns nil if the subject has no such probe.
func (s *Subject) ProbeNamed(name string) *Probe {
	if at := slices.IndexFunc(s.Tenant.Probes, func(p Probe) bool { return p.Name == name }); at >= 0 {
		return &s.Tenant.Probes[at]
	}
	return nil
}

// ChangeNamed returns nil if the probe has no such change.
func (p *Probe) ChangeNamed(name string) *Change {
	if at := slices.IndexFunc(p.Changes, func(c Change) bool { return c.Name == name }); at >= 0 {
		return &p.Changes[at]
	}
	return nil
}

// InputFor returns the index of the input that a patch edits, or -1. Only an input that is named for its work can be edited.
func (p *Probe) InputFor(patch scenario.Object) int {
	wanted, best, mostShared := unstructured.Unstructured{Object: patch}, -1, -1
	for i, object := range p.Apply {
		input := unstructured.Unstructured{Object: object}
		fits := vars.Mentions(input.GetName(), vars.Name) &&
			slices.Contains([]string{"", input.GetKind()}, wanted.GetKind()) && slices.Contains([]string{"", input.GetName()}, wanted.GetName())
		if shared := sharedFields(patch, object); fits && shared > mostShared {
			best, mostShared = i, shared
		}
	}
	return best
}

func sharedFields(a, b scenario.Object) (count int) {
	for key, value := range a {
		if other, isShared := b[key]; isShared {
			inA, _ := value.(scenario.Object)
			inB, _ := other.(scenario.Object)
			count += 1 + sharedFields(inA, inB)
		}
	}
	return count
}

// After returns the probe as it stands after a change. It promises only what the change expects. If that is nothing, it
// expects only that the edited input exists.
func (p *Probe) After(c *Change) *Probe {
	expected := c.Expect
	if !c.IsPromised() {
		input := p.Apply[p.InputFor(c.Patch)]
		metadata := scenario.Object{}
		for key, value := range input["metadata"].(scenario.Object) {
			if key == "name" || key == "namespace" {
				metadata[key] = value
			}
		}
		expected = []Expectation{{Object: scenario.Object{"apiVersion": input["apiVersion"], "kind": input["kind"], "metadata": metadata}}}
	}
	return new(Probe{Name: p.Name, Apply: p.Apply}.Expecting(expected...))
}
