package render

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestARunawayTemplateIsStopped(t *testing.T) {
	for _, c := range []struct {
		template string
		cpuTime  time.Duration
		want     string
	}{
		{`{{ range 1000000000000 }}{{ end }}`, time.Second, "limit of 1s of processor time"},
		{`{{ $text := repeat 1500000000 "x" }}{{ range 1000000000000 }}{{ end }}`, maxCPUTime, "limit of 1 GiB of memory"},
	} {
		dir := filetest.Folder(t, map[string]string{"Chart.yaml": "{apiVersion: v2, name: echo, version: 1.0.0}", "templates/a.yaml": c.template})
		_, err := job{Chart: &installation{Release: Release{Chart: dir, Kubernetes: "1.34"}}, CPUTime: c.cpuTime}.run()
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)))
	}
}
