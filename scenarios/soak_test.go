package scenarios_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/longtest"
)

func TestTheHarnessStaysFlatOverManyCycles(t *testing.T) {
	longtest.Mark(t)
	g, tenth := NewWithT(t), 100
	soak, err := scenario.Parse("soak", fmt.Appendf(nil, `
version: 1
steps:
  - repeat:
      times: %d
      steps: [{join: team-a}, {expect: {served: team-a}}, {leave: team-a}, {expect: {released: team-a}}]
`, 10*tenth))
	g.Expect(err).NotTo(HaveOccurred())
	s := attempt{specimen: "per-namespace"}.subject(t)
	s.Timeouts.Quiet = 10 * time.Millisecond
	env, err := trial.Start(t.Context(), nil)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(env.Stop()).To(Succeed()) }()

	var goroutines, descriptors, heap []int
	res, err := env.Run(t.Context(), s, soak, trial.Options{OnStep: func(text string) {
		if !strings.HasPrefix(text, "join") {
			return
		}
		open, _ := os.ReadDir("/dev/fd")
		goroutines, descriptors = append(goroutines, runtime.NumGoroutine()), append(descriptors, len(open))
		if len(goroutines)%tenth == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, int(stats.HeapAlloc))
		}
	}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(res.Verdict).To(Equal(result.Pass), report.Describe(res))

	// The least of many cycles leaves out what was only passing.
	g.Expect(slices.Min(goroutines[9*tenth:])).To(BeNumerically("<=", slices.Min(goroutines[tenth:2*tenth])))
	g.Expect(slices.Min(descriptors[9*tenth:])).To(BeNumerically("<=", slices.Min(descriptors[tenth:2*tenth])))
	events := len(res.History.Events)
	perEvent := (heap[9] - heap[0]) / (events * 9 / 10)
	g.Expect(perEvent).To(BeNumerically("<", 1024), "bytes of heap for each event in the history")

	dir := t.TempDir()
	recording, err := suite.Record(suite.Output{Terminal: io.Discard, Dir: dir}, s.Name, 1, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(recording.Add(0, res, nil)).To(Succeed())
	g.Expect(recording.Finish(nil).ExitCode()).To(BeZero())
	_, err = report.Merge([]string{dir}, "")
	g.Expect(err).NotTo(HaveOccurred())
	page, err := os.ReadFile(filepath.Join(dir, "report.html"))
	g.Expect(string(page), err).To(ContainSubstring("<svg"))
	t.Logf("goroutines %d to %d, descriptors %d to %d, heap %v, %d events at %d bytes each, page %d bytes",
		slices.Min(goroutines[tenth:2*tenth]), slices.Min(goroutines[9*tenth:]), slices.Min(descriptors[tenth:2*tenth]), slices.Min(descriptors[9*tenth:]),
		heap, events, perEvent, len(page))
}
