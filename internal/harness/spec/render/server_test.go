package render_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/spec/render"
)

func TestAChartSeesTheCapabilitiesOfTheRealServer(t *testing.T) {
	g := NewWithT(t)
	c, err := cluster.Start(t.Context(), cluster.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(c.Stop()).To(Succeed()) })
	_, lists, err := c.Typed.Discovery().ServerGroupsAndResources()
	g.Expect(err).NotTo(HaveOccurred())
	var served []string
	for _, list := range lists {
		served = append(served, list.GroupVersion)
		for _, resource := range list.APIResources {
			served = append(served, list.GroupVersion+"/"+resource.Kind)
		}
	}
	slices.Sort(served)

	dir := chart(t, map[string]string{"templates/a.yaml": named("ConfigMap", "a") +
		"version: {{ .Capabilities.KubeVersion }}\napis: {{ .Capabilities.APIVersions | join \" \" }}"})
	objects, err := render.Helm(render.Release{Chart: dir})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects[0]["version"]).To(Equal(c.Version))
	seen := slices.DeleteFunc(strings.Fields(objects[0]["apis"].(string)), func(api string) bool { return strings.HasPrefix(api, "cert-manager.io/") })
	g.Expect(seen).To(ConsistOf(slices.Compact(served)))
}
