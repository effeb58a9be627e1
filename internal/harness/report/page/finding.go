package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const maxFindings = 50

type finding struct {
	result.Finding
	Excerpt, Log, ToPaste string
	// Links lead to its scenarios.
	Links []link
}

func newFindings(r *result.Report, sorted []*result.Scenario) (views []finding) {
	findings, _ := digest.Findings(r)
	for _, f := range findings[:min(len(findings), maxFindings)] {
		withoutLog := f.Example
		withoutLog.Log = nil
		view := finding{Finding: f, Excerpt: excerpt(withoutLog), Log: joinCut(plain.Lines(strings.Join(f.Example.Log, "\n"))), ToPaste: digest.WaiverToPaste(f)}
		view.Summary = plain.Cut(f.Summary, 5*maxLineLength)
		for _, name := range f.Scenarios[:min(len(f.Scenarios), 4*maxIndexed)] {
			view.Links = append(view.Links, link{name, scenarioID(slices.IndexFunc(sorted, func(s *result.Scenario) bool { return s.Name == name }))})
		}
		views = append(views, view)
	}
	return views
}

func excerpt(v result.Violation) string {
	lines := plain.Lines(strings.Join(digest.Evidence(v, math.MaxInt), "\n"))
	if more := len(lines) - maxEvidenceLines; more > 0 {
		lines = append(lines[:maxEvidenceLines], fmt.Sprintf("… and %d more in report.json", more))
	}
	return joinCut(lines)
}
