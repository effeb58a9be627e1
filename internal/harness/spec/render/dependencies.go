package render

import (
	"fmt"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// MissingChartError is a dependency that the values leave on, but that is not in the chart's charts folder.
type MissingChartError struct {
	Name string
	// Switches are the values that turn it off if all of them are false. It may have none.
	Switches []string
}

func (e *MissingChartError) Error() string {
	text := fmt.Sprintf("it needs the chart %s, which is not in its charts folder, and nothing is fetched: run helm dependency build", e.Name)
	if len(e.Switches) > 0 {
		text += ", or turn it off with set: {" + strings.Join(e.Switches, ": false, ") + ": false}"
	}
	return text
}

// chooseDependencies drops the subcharts that the values switch off. Unlike helm, it does not need those to be there.
func chooseDependencies(chart *chartv2.Chart, values map[string]any) error {
	var missing []*chartv2.Dependency
	var names []string // ProcessDependencies replaces a name by its alias
	for _, wanted := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(have *chartv2.Chart) bool { return have.Name() == wanted.Name }) {
			missing, names = append(missing, wanted), append(names, wanted.Name)
		}
	}
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return err
	}
	for i, dependency := range missing {
		if dependency.Enabled {
			return &MissingChartError{Name: names[i], Switches: switchesOf(dependency)}
		}
	}
	return nil
}

// switchesOf follows Helm's rule: the first path of a condition wins over the other paths and over the tags, and any
// one tag keeps a dependency on.
func switchesOf(dependency *chartv2.Dependency) (switches []string) {
	if first, _, _ := strings.Cut(strings.TrimSpace(dependency.Condition), ","); first != "" {
		return []string{first}
	}
	for _, tag := range dependency.Tags {
		switches = append(switches, "tags."+specialInKey.ReplaceAllString(tag, `\$0`))
	}
	return switches
}

// isFromRepository reports whether a rendered file belongs to a dependency that is published elsewhere.
func isFromRepository(chart *chartv2.Chart, file string) bool {
	return slices.ContainsFunc(chart.Metadata.Dependencies, func(d *chartv2.Dependency) bool {
		return d.Repository != "" && !strings.HasPrefix(d.Repository, "file://") && strings.HasPrefix(file, chart.Name()+"/charts/"+d.Name+"/")
	})
}
