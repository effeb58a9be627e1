package probe

import (
	"reflect"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

func (p *Prober) sample(text string) Lookup {
	return With(With(p.Lookup, vars.Name, text), vars.Value, text)
}

// ShapeOf works out how a probe's inputs and results relate to tenants, by expanding it for two made-up tenants and
// comparing the outcomes. It returns the zero Shape while the API server does not know one of the kinds.
func (p *Prober) ShapeOf(probe *subject.Probe) (shape history.Shape) {
	const tenant, other = "kubechurn-one", "kubechurn-two"
	namesTenant, sharesName := false, false
	for _, template := range probe.Apply {
		ours, err := p.Place(template, tenant, p.sample("first"))
		later, laterErr := p.Place(template, other, p.sample("second"))
		if err != nil || laterErr != nil {
			return history.Shape{}
		}
		shape.InTenant = shape.InTenant || ours.Namespace == tenant
		shape.Contested = shape.Contested || ours.Name != "" && ours.Ref == later.Ref && !reflect.DeepEqual(ours.Content, later.Content)
		sharesName = sharesName || ours.Namespace != tenant && vars.Mentions(template, vars.Name)
		namesTenant = namesTenant || vars.Mentions(template, "NAMESPACE")
	}
	shape.Outside = len(probe.Apply) > 0 && !shape.InTenant && len(probe.Poke) == 0 && !probe.ShowsAsChange()
	shape.Shared = shape.Outside && !namesTenant && !MayBeOld(probe) && p.resultsDiffer(probe, tenant, other)
	shape.Apart = shape.InTenant && !sharesName && vars.Mentions(probe.Apply, vars.Name) && p.resultsDiffer(probe, tenant, other)
	return shape
}

// resultsDiffer passes over the status of an input, unless that is all that the probe expects.
func (p *Prober) resultsDiffer(probe *subject.Probe, tenant, other string) bool {
	results := slices.DeleteFunc(probe.Expectations(), func(e subject.Expectation) bool { return probe.IsInput(e.Object) })
	if len(results) == 0 {
		results = probe.Expectations()
	}
	return !slices.ContainsFunc(results, func(e subject.Expectation) bool { return !p.resultDiffers(e, tenant, other) })
}

func (p *Prober) resultDiffers(e subject.Expectation, tenant, other string) bool {
	if e.Func != nil {
		return true
	}
	if answer := e.HTTP; answer != nil {
		return vars.Mentions(answer.URL, "NAMESPACE")
	}
	lookup := p.sample("first")
	ours, err := p.Place(e.Object, tenant, lookup)
	theirs, theirErr := p.Place(e.Object, other, lookup)
	return err == nil && theirErr == nil && ours.Ref != theirs.Ref
}
