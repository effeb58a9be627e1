package scaffold

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/render"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

func (s *source) release(set map[string]any) render.Release {
	return render.Release{Chart: s.path(), Namespace: s.namespace, Set: yamlfile.Encode("", set)}
}

// loadChart turns off each dependency that is not there, if the chart has a value for that.
func (s *source) loadChart() (err error) {
	for {
		s.objects, err = render.Helm(s.release(s.set))
		missing, isMissing := errors.AsType[*render.MissingChartError](err)
		if !isMissing {
			return err
		}
		before := len(s.set)
		for _, key := range missing.Switches {
			s.set[key] = false
		}
		if len(s.set) == before {
			return err
		}
		keys := strings.Join(missing.Switches, " and ")
		s.remarks.todo("the chart %s is not in %s/charts, so it is turned off with %s. If your controller needs it, run helm dependency build %[2]s and remove %[3]s from set.", missing.Name, s.folder, keys)
	}
}

var (
	aboutCRDs = regexp.MustCompile(`(?i)crd|customresource`)
	onSwitch  = regexp.MustCompile(`(?i)\.(enabled?|install|create)$`)
)

// turnOnCRDs looks for a value that makes the chart render its CRDs, and reports whether it found one.
func (s *source) turnOnCRDs() bool {
	const mostTries = 8
	keys := slices.DeleteFunc(falseValues(firstDocument(s.path(), "values.yaml"), ""), func(key string) bool { return !aboutCRDs.MatchString(key) })
	// Where a chart has both crds.enabled and installCRDs, the second is the older.
	slices.SortStableFunc(keys, func(a, b string) int { return weigh(onSwitch.MatchString(b)) - weigh(onSwitch.MatchString(a)) })
	for _, key := range keys[:min(len(keys), mostTries)] {
		tried := *s
		tried.set = maps.Clone(s.set)
		tried.set[key] = true
		tried.objects, _ = render.Helm(s.release(tried.set))
		// A value may also mean "only the CRDs".
		if tried.holds(crdKind) && len(tried.workloads()) >= len(s.workloads()) {
			*s = tried
			s.remarks.guessed("%s is turned on, since the chart has no CRDs without it.", key)
			return true
		}
	}
	return false
}

// falseValues returns the dotted paths of the values that are false.
func falseValues(n *yamlfile.Node, prefix string) (keys []string) {
	for _, child := range n.Children {
		if value, isBoolean := yamlfile.Boolean(child.Text); isBoolean && !value {
			keys = append(keys, prefix+child.Key)
		} else if child.Kind == yamlfile.Map {
			keys = append(keys, falseValues(child, prefix+child.Key+".")...)
		}
	}
	return keys
}

// ownWorkloads leaves out those of the charts that come from a repository, and says so.
func (s *source) ownWorkloads() []*subject.Workload {
	all := s.workloads()
	if s.rank != chart || len(all) == 1 || !has(s.path(), "charts") {
		return all
	}
	release := s.release(s.set)
	release.OnlyOwn = true
	objects, _ := render.Helm(release)
	own, _ := subject.Workloads(objects)
	// A chart may only wrap the controller's published chart.
	if len(own) == 0 {
		return all
	}
	for _, w := range all {
		if !slices.ContainsFunc(own, func(other *subject.Workload) bool { return other.ID() == w.ID() }) {
			s.remarks.leftOut("%s, which belongs to a dependency of the chart.", w.ID())
		}
	}
	return own
}
