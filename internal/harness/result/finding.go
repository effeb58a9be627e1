package result

import (
	"cmp"
	"slices"
)

// Finding is one apparent cause: the violations of one check, in one process, with the same Identity.
type Finding struct {
	// ID is empty in a report of the first release.
	ID       string   `json:"id,omitempty"`
	Check    string   `json:"check"`
	Process  string   `json:"process,omitempty"`
	Identity Identity `json:"identity,omitzero"`
	Summary  string   `json:"summary"`
	// Scenarios names the scenarios that show the finding, the shortest first. File replays that one.
	Scenarios []string `json:"scenarios"`
	File      string   `json:"file,omitempty"`
	// Waiver is set if every one of its violations is waived.
	Waiver string `json:"waiver,omitempty"`

	// Example is its first violation in Shortest.
	Example  Violation `json:"-"`
	Shortest *Scenario `json:"-"`
}

// Group gathers the scenarios' violations into findings. Those that fail the run come before the waived ones, and
// within each part those in the most scenarios come first.
func Group(scenarios []Scenario) []Finding {
	shortestFirst := make([]*Scenario, len(scenarios))
	for i := range scenarios {
		shortestFirst[i] = &scenarios[i]
	}
	slices.SortStableFunc(shortestFirst, func(a, b *Scenario) int { return cmp.Compare(a.Steps, b.Steps) })

	findings, index := []Finding{}, map[[3]string]int{}
	add := func(s *Scenario, violations []Violation) {
		for _, v := range violations {
			key := [3]string{v.Finding, v.Check, v.Process}
			if _, known := index[key]; !known {
				index[key] = len(findings)
				findings = append(findings, Finding{
					ID: v.Finding, Check: v.Check, Process: v.Process, Identity: v.Identity, Summary: v.Message,
					File: s.File, Waiver: v.Waiver, Example: v, Shortest: s,
				})
			}
			if f := &findings[index[key]]; (f.Waiver == "") == (v.Waiver == "") && !slices.Contains(f.Scenarios, s.Name) {
				f.Scenarios = append(f.Scenarios, s.Name)
			}
		}
	}
	for _, s := range shortestFirst {
		add(s, s.Violations)
	}
	counting := len(findings)
	for _, s := range shortestFirst {
		add(s, s.Waived)
	}
	for _, part := range [][]Finding{findings[:counting], findings[counting:]} {
		slices.SortStableFunc(part, func(a, b Finding) int { return cmp.Compare(len(b.Scenarios), len(a.Scenarios)) })
	}
	return findings
}
