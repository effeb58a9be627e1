package recorded_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/specimen"
	"github.com/kubechurn/kubechurn/internal/specimen/recorded"
)

var updateIDs = flag.Bool("update-ids", false, "write testdata/findings.txt anew")

// defect is a defective specimen, and what each of its recorded histories is judged to be without waivers.
type defect struct {
	specimen.Entry
	results []result.Scenario
}

var judgeDefects = sync.OnceValues(func() (defects []defect, err error) {
	for _, entry := range specimen.Catalogue() {
		d := defect{Entry: entry}
		for _, scenario := range entry.Scenarios {
			h, err := recorded.Load(entry.Name, scenario)
			if err != nil {
				return nil, fmt.Errorf("%w: run make record", err)
			}
			d.results = append(d.results, check.Judge(h, &subject.Subject{}))
		}
		if d.Check != "" {
			defects = append(defects, d)
		}
	}
	return defects, nil
})

func defects(t *testing.T) []defect {
	t.Helper()
	all, err := judgeDefects()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func (d defect) isCaughtBy(v result.Violation) bool {
	return v.Check == d.Check || v.Check == d.Otherwise
}

// waivedAsPrinted returns a subject file into which each waiver that is printed for the defect has been pasted.
func (d defect) waivedAsPrinted(t *testing.T) *subject.Subject {
	file := "version: 1\ntenant: {join: {}, probes: [{name: p, expect: {http: {url: 'http://localhost'}}}]}\nwaive:\n"
	for _, f := range result.Group(d.results) {
		file += digest.WaiverToPaste(f) + "\n"
	}
	s, err := subject.Parse("kubechurn.yaml", t.TempDir(), []byte(file))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// sameEvidence lists the pairs that their check cannot tell apart, in a scenario in which both are recorded.
var sameEvidence = [][2]string{
	// These are one mistake in two controllers.
	{"goroutine-per-failed-write", "leak-behind-another-write"},
	{"expired-watch-not-resumed", "expired-socket-not-resumed"},
	{"heap-per-cycle", "heap-beside-series"},
	// Both give up the same slow lists.
	{"slow-list-restarts", "slow-list-leaks"},
	// In leave-while-down, neither tries to clean up. Each also fails a scenario for which the other has no waiver.
	{"never-cleans-up", "missed-while-down"},
	// All that shows of the second is an input that stays unready after a crash, which the first leads to as well.
	{"failed-job-stays", "gives-up-on-crash"},
}

func TestWaivingOneDefectLeavesEveryOtherOfItsCheckFailing(t *testing.T) {
	pairs := 0
	for _, known := range defects(t) {
		waivers := known.waivedAsPrinted(t)
		for _, res := range known.results {
			if waived := check.Judge(res.History, waivers); len(waived.Violations) > 0 {
				t.Errorf("%s still fails %s with its own waivers: %s", known.Name, res.Name, waived.Violations[0].Message)
			}
		}
		for _, other := range defects(t) {
			if other.Check != known.Check || other.Name == known.Name {
				continue
			}
			pairs++
			hidden := slices.IndexFunc(other.results, func(res result.Scenario) bool {
				return !slices.ContainsFunc(res.Violations, func(v result.Violation) bool { return other.isCaughtBy(v) && waivers.WaiverFor(res.Name, v) == "" })
			})
			isListed := slices.Contains(sameEvidence, [2]string{known.Name, other.Name}) || slices.Contains(sameEvidence, [2]string{other.Name, known.Name})
			if hidden >= 0 && !isListed {
				t.Errorf("the waivers of %s hide %s in %s", known.Name, other.Name, other.results[hidden].Name)
			} else if hidden < 0 && slices.Contains(sameEvidence, [2]string{known.Name, other.Name}) {
				t.Errorf("%s and %s are listed as having the same evidence, and do not", known.Name, other.Name)
			}
		}
	}
	t.Logf("%d ordered pairs", pairs)
}

func TestEachControlPassesWhereItsDefectIsCaught(t *testing.T) {
	for _, d := range defects(t) {
		for _, scenario := range d.Scenarios {
			h, err := recorded.Load(d.Control, scenario)
			if err != nil {
				t.Fatalf("%v: run make record", err)
			}
			if res := check.Judge(h, &subject.Subject{}); res.Verdict != result.Pass {
				t.Errorf("%s, the control of %s: %s", d.Control, d.Name, report.Describe(res))
			}
		}
	}
}

// Users' waivers hold these IDs. A change to one is a break, and needs a line in CHANGELOG.md.
func TestEachDefectIsCaughtAndKeepsItsFindingsIDs(t *testing.T) {
	var lines []string
	for _, d := range defects(t) {
		for _, res := range d.results {
			if !slices.ContainsFunc(res.Violations, d.isCaughtBy) {
				t.Errorf("%s does not violate %s in %s", d.Name, d.Check, res.Name)
			}
			for _, f := range result.Group([]result.Scenario{res}) {
				if d.isCaughtBy(f.Example) {
					lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", d.Name, res.Name, f.ID, f.Identity))+"\n")
				}
			}
		}
	}
	slices.Sort(lines)
	const file = "testdata/findings.txt"
	g := NewWithT(t)
	if *updateIDs {
		g.Expect(os.WriteFile(file, []byte(strings.Join(lines, "")), 0o644)).To(Succeed())
	}
	kept, err := os.ReadFile(file)
	g.Expect(err).NotTo(HaveOccurred())
	want := slices.Collect(strings.Lines(string(kept)))
	for _, line := range lines {
		if !slices.Contains(want, line) {
			t.Errorf("new: %s", line)
		}
	}
	for _, line := range want {
		if !slices.Contains(lines, line) {
			t.Errorf("gone: %s", line)
		}
	}
}
