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
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/plane/assets"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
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
	for _, process := range s.Processes {
		process.Command[0], _ = os.Executable()
	}
	jobs, err := catalog.Resolve(nil)
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		start := median([]float64{bareStart(b), bareStart(b), bareStart(b)})
		report, err := suite.Run(b.Context(), suite.Plan{Subject: s, Jobs: jobs},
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

// BenchmarkPod reports what a Pod, and a Pod with a webhook, add to a scenario, in bare envtest starts.
func BenchmarkPod(b *testing.B) {
	if err := pod.Unavailable(); err != nil {
		b.Skip(err)
	}
	sc, err := scenario.Parse("serve.yaml", []byte("{version: 1, steps: [{join: team-a}, {expect: {served: team-a}}]}"))
	if err != nil {
		b.Fatal(err)
	}
	inPod := attempt{specimen: "per-namespace"}.subject(b)
	inPod.Processes[0].Pod = true
	subjects := []*subject.Subject{attempt{specimen: "per-namespace"}.subject(b), inPod, attempt{specimen: "admitting"}.subject(b)}
	// Each has a control plane, so that none is installed again.
	envs := make([]*trial.Environment, len(subjects))
	for i := range envs {
		if envs[i], err = trial.Start(b.Context(), nil); err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = envs[i].Stop() })
	}
	for b.Loop() {
		seconds := make([][]float64, len(subjects))
		for range 21 {
			for i, s := range subjects {
				res, err := envs[i].Run(b.Context(), s, sc, trial.Options{})
				if err != nil || res.Verdict != result.Pass {
					b.Fatal(res.Verdict, res.Reason, err)
				}
				seconds[i] = append(seconds[i], res.Seconds)
			}
		}
		start := median([]float64{bareStart(b), bareStart(b), bareStart(b)})
		b.ReportMetric(start, "s/start")
		b.ReportMetric((median(seconds[1])-median(seconds[0]))/start, "starts/pod")
		b.ReportMetric((median(seconds[2])-median(seconds[0]))/start, "starts/pod-with-webhook")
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
