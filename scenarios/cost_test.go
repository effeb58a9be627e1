package scenarios_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/controller/reference"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// BenchmarkDefaultSuite reports what the suite costs in bare envtest starts, as `kubechurn run` would run it.
func BenchmarkDefaultSuite(b *testing.B) {
	path, err := reference.WriteSubject(b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	s, err := subject.Load(path)
	if err != nil {
		b.Fatal(err)
	}
	s.Processes[0].Command[0], _ = os.Executable()
	jobs, err := catalog.Resolve(nil)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		start := median([]float64{bareStart(b), bareStart(b), bareStart(b)})
		report, err := suite.Run(b.Context(), suite.Plan{Subject: s, Jobs: jobs, Workers: suite.DefaultWorkers()},
			suite.Output{Terminal: io.Discard, Dir: b.TempDir(), ReplayCommand: filepath.Base})
		if err != nil || report.ExitCode() != 0 || report.Count(result.Skipped) > 0 {
			b.Fatalf("not every scenario passed: %v %+v", err, report)
		}
		var seconds []float64
		for _, res := range report.Scenarios {
			seconds = append(seconds, res.Seconds)
		}
		b.ReportMetric(start, "s/start")
		b.ReportMetric(median(seconds)/start, "starts/median-scenario")
		b.ReportMetric(report.Seconds/start, "starts/suite")
	}
}

func bareStart(b *testing.B) (seconds float64) {
	binaries, err := assets.Find(b.Context(), nil)
	if err != nil {
		b.Fatal(err)
	}
	env := &envtest.Environment{UseExistingCluster: new(false)}
	env.ControlPlane.Etcd = &envtest.Etcd{Path: binaries.Etcd}
	env.ControlPlane.GetAPIServer().Path = binaries.APIServer
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1")
	defer func() { _ = env.Stop() }()
	began := time.Now()
	if _, err := env.Start(); err != nil {
		b.Fatal(err)
	}
	return time.Since(began).Seconds()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
