package digest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/waiver"
)

// Findings returns those that fail the run, and those that are waived.
func Findings(r *result.Report) (counting, waived []result.Finding) {
	all := result.Group(r.Scenarios)
	if at := slices.IndexFunc(all, func(f result.Finding) bool { return f.Waiver != "" }); at >= 0 {
		return all[:at], all[at:]
	}
	return all, nil
}

// Name is a finding's ID or, where it has none, its check.
func Name(f result.Finding) string { return cmp.Or(f.ID, f.Check) }

// PlaceOf is the file and line of a finding's example, as far as they are known.
func PlaceOf(f result.Finding) string {
	return Place(&result.Scenario{Source: f.Shortest.Source, Violations: []result.Violation{f.Example}})
}

// Evidence returns at most that many lines on a violation. It takes them in turn from its evidence, its requests and
// its log, so that each kind gets some.
func Evidence(v result.Violation, most int) []string {
	var log []string
	for _, line := range v.Log {
		log = append(log, "log of "+line)
	}
	kinds, shares := [][]string{v.Evidence, v.Requests, log}, make([]int, 3)
	for round := 0; most > 0 && round < max(len(v.Evidence), len(v.Requests), len(log)); round++ {
		for i, lines := range kinds {
			if round < len(lines) && most > 0 {
				shares[i], most = shares[i]+1, most-1
			}
		}
	}
	lines := slices.Clone(v.Evidence[:shares[0]])
	if rest := len(v.Evidence) - len(lines); rest > 0 && len(lines) > 0 {
		lines[len(lines)-1] += fmt.Sprintf("  (and %s)", plain.Count(rest, "more line", "more lines"))
	}
	return slices.Concat(lines, v.Requests[:shares[1]], log[len(log)-shares[2]:])
}

// WaiverToPaste is an entry for the subject file's waive list.
func WaiverToPaste(f result.Finding) string { return "- " + waiver.Of(f, waiver.DefaultReason).YAML() }
