// Package digest works out what every format says about a report, so that all formats agree. It returns raw text, which
// each format must escape in its own way.
package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Verdict judges a whole run as its exit status does.
func Verdict(r *result.Report) result.Verdict {
	switch r.ExitCode() {
	case 0:
		return result.Pass
	case 1:
		return result.Fail
	}
	return result.Inconclusive
}

// Counts is such as "1 finding; 24 passed, 2 failed".
func Counts(r *result.Report) string {
	var parts []string
	add := func(verdict result.Verdict, word string) {
		if n := r.Count(verdict); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, word))
		}
	}
	add(result.Pass, "passed")
	add(result.Fail, "failed")
	add(result.Inconclusive, "inconclusive")
	add(result.Skipped, "skipped")
	if findings, _ := Findings(r); len(findings) > 0 {
		return plain.Count(len(findings), "finding", "findings") + "; " + strings.Join(parts, ", ")
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing ran")
}

// Title is a scenario's name, with the number of the run if it was repeated.
func Title(s *result.Scenario) string {
	if s.Run > 0 {
		return fmt.Sprintf("%s #%d", s.Name, s.Run)
	}
	return s.Name
}

// Place is the file and line of a scenario's first violation, as far as they are known.
func Place(s *result.Scenario) string {
	if s.Source != "" && len(s.Violations) > 0 && s.Violations[0].Line > 0 {
		return fmt.Sprintf("%s:%d", s.Source, s.Violations[0].Line)
	}
	return s.Source
}

// Checks lists the checks behind some violations, each once.
func Checks(violations []result.Violation) []string {
	var checks []string
	for _, v := range violations {
		if !slices.Contains(checks, v.Check) {
			checks = append(checks, v.Check)
		}
	}
	return checks
}

// Gist says in a few words why a scenario did not pass.
func Gist(s *result.Scenario) string {
	return cmp.Or(strings.Join(Checks(s.Violations), ", "), s.Reason)
}

// NeedsAttention reports whether a scenario keeps its run from passing.
func NeedsAttention(s *result.Scenario) bool {
	return s.Verdict != result.Pass && (s.Verdict != result.Skipped || s.Requested)
}

// ByUrgency puts failures first and skipped scenarios last, and otherwise keeps the order of the run.
func ByUrgency(r *result.Report) []*result.Scenario {
	rank := func(s *result.Scenario) int {
		return slices.Index([]bool{s.Verdict == result.Fail, NeedsAttention(s), len(s.Waived) > 0, s.Verdict == result.Pass, true}, true)
	}
	sorted := make([]*result.Scenario, len(r.Scenarios))
	for i := range sorted {
		sorted[i] = &r.Scenarios[i]
	}
	slices.SortStableFunc(sorted, func(a, b *result.Scenario) int { return rank(a) - rank(b) })
	return sorted
}

// Few keeps the first violations of each check, so that a thousand of one kind hide no other kind.
// It describes the rest, as in "995 more of watch-leak".
func Few(violations []result.Violation, perCheck int) (kept []result.Violation, rest string) {
	seen := map[string]int{}
	for _, v := range violations {
		if seen[v.Check]++; seen[v.Check] <= perCheck {
			kept = append(kept, v)
		}
	}
	var parts []string
	for _, check := range Checks(violations) {
		if n := seen[check] - perCheck; n > 0 {
			parts = append(parts, fmt.Sprintf("%d more of %s", n, check))
		}
	}
	return kept, strings.Join(parts, ", ")
}
