package subject

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/spec/kinds"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// crdEntry is one source of CRDs.
type crdEntry struct {
	Path     string `file:"path,required,short" doc:"A file or folder."`
	Optional bool   `file:"optional" doc:"The controller promises to work without these, and to use them for work that is given after they have come. It may exit to do so. They are installed like the others, except in a scenario with an installCRDs step."`
}

// readCRDs reads all of the subject's, and notes which are optional.
func (s *Subject) readCRDs(entries []crdEntry, paths pathReader) (err error) {
	var all, optional []*string
	for i := range entries {
		if all = append(all, &entries[i].Path); entries[i].Optional {
			optional = append(optional, &entries[i].Path)
		}
	}
	if s.CRDs, err = paths.crds(all); err == nil {
		s.OptionalCRDs, err = paths.crds(optional)
	}
	return err
}

// WithoutOptionalCRDs returns the subject as it is while those are missing. It has no object of their kinds among its
// manifests or its expectations, and no probe that applies one.
func (s *Subject) WithoutOptionalCRDs() *Subject {
	missing := kinds.DefinedBy(s.OptionalCRDs)
	isMissing := func(o scenario.Object) bool {
		return slices.Contains(missing, (&unstructured.Unstructured{Object: o}).GroupVersionKind())
	}
	without := *s
	without.CRDs, without.Tenant.Probes = withoutCRDs(s.CRDs, s.OptionalCRDs), nil
	without.Manifests = slices.DeleteFunc(withoutCRDs(s.Manifests, s.OptionalCRDs), isMissing)
	possible := func(all []Expectation) []Expectation {
		return slices.DeleteFunc(slices.Clone(all), func(e Expectation) bool { return isMissing(e.Object) })
	}
	for _, p := range s.Tenant.Probes {
		p.Changes = slices.Clone(p.Changes)
		for i := range p.Changes {
			p.Changes[i].Expect = possible(p.Changes[i].Expect)
		}
		left := possible(p.Expectations())
		if len(left) > 0 && !slices.ContainsFunc(slices.Concat(p.Apply, p.Poke), isMissing) {
			without.Tenant.Probes = append(without.Tenant.Probes, p.Expecting(left...))
		}
	}
	return &without
}
