package report

import (
	"encoding/xml"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func junitOf(t *testing.T, r *result.Report) junitSuites {
	t.Helper()
	var text strings.Builder
	must(t, writeJUnit(&text, r))
	var suites junitSuites
	must(t, xml.Unmarshal([]byte(text.String()), &suites))
	return suites
}

func TestJUnit(t *testing.T) {
	suites := junitOf(t, mixedRun())
	wantEqual(t, suites.junitTotals, junitTotals{Name: "echo-operator", Tests: 5, Failures: 1, Errors: 1, Time: "41.200"})
	wantEqual(t, suites.Suite.Skipped, 1)
	cases := suites.Suite.Cases
	wantEqual(t, cases[1].Failure.Type, "watch-leak")
	wantContains(t, cases[1].Failure.Text, "goroutine-leak:", "Replay:")
	wantContains(t, cases[2].Output, "Waived metric-leak")
	wantEqual(t, cases[3].Error.Message, "the fault slow never fired")
	wantEqual(t, cases[4].Skipped.Message, "it needs the reference controller")
	wantContains(t, suites.Suite.Output, "Not checked: state-diverged", "cluster admin")
}

// The attributes are those of junit-10.xsd in Jenkins's xUnit plugin, which fails a build on any other.
func TestJUnitHasOnlyWhatJenkinsAccepts(t *testing.T) {
	allowed := map[string]string{
		"testsuites": "name time tests failures errors",
		"testsuite":  "name tests failures errors group time skipped timestamp hostname id package file log url",
		"testcase":   "name time classname group",
		"failure":    "type message", "error": "type message", "skipped": "type message", "system-out": "",
	}
	var text strings.Builder
	must(t, writeJUnit(&text, mixedRun()))
	seen := map[string]bool{}
	decoder := xml.NewDecoder(strings.NewReader(text.String()))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		element, isStart := token.(xml.StartElement)
		if !isStart {
			continue
		}
		seen[element.Name.Local] = true
		for _, attribute := range element.Attr {
			if !slices.Contains(strings.Fields(allowed[element.Name.Local]), attribute.Name.Local) {
				t.Errorf("<%s> has the attribute %s", element.Name.Local, attribute.Name.Local)
			}
		}
	}
	wantEqual(t, fmt.Sprint(slices.Sorted(maps.Keys(seen))), fmt.Sprint(slices.Sorted(maps.Keys(allowed))))
}

func TestCIFormatsAgreeWithTheExitStatus(t *testing.T) {
	pass, skipped := result.Scenario{Verdict: result.Pass}, result.Scenario{Verdict: result.Skipped}
	for i, r := range []*result.Report{
		runOf(), runOf(pass), runOf(skipped), runOf(pass, skipped), runOf(pass, failed("a")),
		runOf(pass, result.Scenario{Verdict: result.Skipped, Requested: true}), runOf(pass, result.Scenario{Verdict: result.Inconclusive}),
		{Scenarios: []result.Scenario{pass}, Error: "interrupted"},
	} {
		suites, bad := junitOf(t, r), r.ExitCode() != 0
		if (suites.Failures+suites.Errors > 0) != bad || (annotations(r) != "") != bad {
			t.Errorf("run %d exits with %d, but has %+v and %q", i, r.ExitCode(), suites.junitTotals, annotations(r))
		}
	}
}

// onGitHub returns the annotations and the job summary.
func onGitHub(t *testing.T, actions string, r *result.Report) (string, string) {
	t.Helper()
	summary := filepath.Join(t.TempDir(), "summary.md")
	put(t, summary, "earlier\n")
	t.Setenv("GITHUB_ACTIONS", actions)
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	var out strings.Builder
	must(t, GitHub(&out, r))
	return out.String(), read(t, summary)
}

func TestGitHub(t *testing.T) {
	workspace, r := t.TempDir(), mixedRun()
	t.Setenv("GITHUB_WORKSPACE", workspace)
	r.Scenarios[1].Source = filepath.Join(workspace, "test/a,b.yaml")
	put(t, r.Scenarios[1].Source, "")
	r.Scenarios[3].Source = "built-in/slow-list.yaml"

	out, summary := onGitHub(t, "", r)
	wantEqual(t, out+summary, "earlier\n")

	out, summary = onGitHub(t, "true", r)
	wantEqual(t, strings.Count(out, "\n"), 3)
	wantContains(t, out,
		"::error file=test/a%2Cb.yaml,line=9,title=readd-after-leave%3A watch-leak::watch-leak: manager",
		"%0A  Replay: kubechurn run", "\n::error title=slow-list%3A inconclusive::INCONCLUSIVE")
	wantContains(t, summary, "earlier\n", "## kubechurn: FAIL `echo-operator`", "| FAIL | `readd-after-leave` | 12.1s |",
		"Not checked: state-diverged", "waived: metric-leak", "```text\nwatch-leak: manager")

	t.Setenv("GITHUB_STEP_SUMMARY", workspace)
	wantContains(t, fmt.Sprint(GitHub(&strings.Builder{}, r)), "job summary", workspace)
}

func TestGitHubStaysWithinItsLimits(t *testing.T) {
	s := failed(strings.Repeat("name", 100))
	s.Violations[0].Evidence = slices.Repeat([]string{"a line of evidence"}, 1000)
	r := runOf(slices.Repeat([]result.Scenario{s}, 5000)...)
	for i := range r.Scenarios {
		r.Scenarios[i].Violations = slices.Clone(s.Violations)
		r.Scenarios[i].Violations[0].Finding = fmt.Sprint(i)
	}
	out, summary := onGitHub(t, "true", r)
	wantEqual(t, strings.Count(out, "\n"), maxAnnotations)
	wantEqual(t, len(summary) < 1<<20, true)
	wantContains(t, summary, "report.json has 4800 more")
}
