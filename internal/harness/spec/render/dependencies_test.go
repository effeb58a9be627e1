package render_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/render"
)

// lacking returns a chart whose only dependency, far, is not in its charts folder.
func lacking(t *testing.T, dependencyKeys, values string) string {
	return chart(t, map[string]string{
		"Chart.yaml":       "{apiVersion: v2, name: echo, version: 1.0.0, dependencies: [{name: far, version: 1.0.0, " + dependencyKeys + "}]}",
		"values.yaml":      values,
		"templates/a.yaml": named("Secret", "a"),
	})
}

func TestAMissingDependencyThatIsOffIsNotNeeded(t *testing.T) {
	for keys, values := range map[string]string{
		"condition: far.enabled":               "far: {enabled: false}",
		"condition: near.enabled, alias: near": "near: {enabled: false}",
		"condition: 'unset,far.enabled'":       "far: {enabled: false}",
		"tags: [extras]":                       "tags: {extras: false}",
	} {
		objects, err := render.Helm(render.Release{Chart: lacking(t, keys, values)})
		NewWithT(t).Expect(listed(objects), err).To(ConsistOf("Secret default/a"), keys)
	}
}

func TestAMissingDependencyThatIsOnSaysWhatTurnsItOff(t *testing.T) {
	const message = "it needs the chart far, which is not in its charts folder, and nothing is fetched: run helm dependency build"
	g := NewWithT(t)
	for keys, off := range map[string]string{
		"condition: near.enabled, alias: near":        "{near.enabled: false}",
		"condition: 'unset,near.enabled', tags: [ui]": "{unset: false}",
		"tags: [ui, extras]":                          "{tags.ui: false, tags.extras: false}",
	} {
		dir := lacking(t, keys, "{near: {enabled: true}, tags: {ui: true, extras: true}}")
		_, err := render.Helm(render.Release{Chart: dir})
		g.Expect(err).To(MatchError(message + ", or turn it off with set: " + off))
		g.Expect(render.Helm(render.Release{Chart: dir, Set: set(t, off)})).To(HaveLen(1), keys)
	}
	_, err := render.Helm(render.Release{Chart: lacking(t, "alias: near", "")})
	g.Expect(err).To(MatchError(message))
}
