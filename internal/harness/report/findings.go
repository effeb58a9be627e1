package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// All the findings of a run share evidenceLines, so that many findings still fit on a screen or two.
const (
	evidenceLines         = 24
	maxEvidencePerFinding = 12
	// minEvidencePerFinding leaves room for what was seen and for the request at fault.
	minEvidencePerFinding = 2
	// longestWaiver bounds a waiver to paste. kubechurn waive writes those of any length.
	longestWaiver = 2 * proseWidth
)

func describeFindings(findings []result.Finding, colours palette) (texts []string) {
	groups := groupAlike(findings)
	for _, group := range groups {
		texts = append(texts, describeGroup(group, colours, min(max(evidenceLines/len(groups), minEvidencePerFinding), maxEvidencePerFinding)))
	}
	return texts
}

func describeFinding(f result.Finding, colours palette, evidence int) string {
	return describeGroup([]result.Finding{f}, colours, evidence)
}

// groupAlike puts together the findings that differ only in their evidence, such as one for each probe or each field.
func groupAlike(findings []result.Finding) (groups [][]result.Finding) {
	for _, f := range findings {
		at := slices.IndexFunc(groups, func(group []result.Finding) bool {
			first := group[0]
			return first.Check == f.Check && first.Process == f.Process && first.Summary == f.Summary &&
				first.Example.LikelyCause == f.Example.LikelyCause && slices.Equal(first.Scenarios, f.Scenarios)
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], f)
	}
	return groups
}

// describeGroup shows some evidence and a waiver for each finding, and once what they have in common.
func describeGroup(group []result.Finding, colours palette, evidence int) string {
	p, first := printer{colours: colours}, group[0]
	p.lines = []string{colours.paint(red, plain.Line(first.Check+":")) + " " + plain.Line(cmp.Or(first.Summary, "violated"))}
	for i, f := range group {
		example, lines := f.Example, evidence
		if i < len(group)-1 {
			// The requests and the log are much the same for all, and come last.
			example.Requests, example.Log, lines = nil, nil, max(evidence/len(group), 1)
		}
		for _, line := range digest.Evidence(example, lines) {
			p.indent(plain.Lines(line))
		}
	}
	p.field("Owed", faint, first.Example.Owed)
	p.field("Likely cause", faint, first.Example.LikelyCause)
	where := first.Scenarios[0]
	if place := digest.PlaceOf(first); place != "" {
		where = fmt.Sprintf("%s (%s)", where, place)
	}
	p.field("In", faint, digest.SomeOf(append([]string{where}, first.Scenarios[1:]...)))
	p.field("Replay", faint, first.Shortest.Replay)
	for _, f := range group {
		if waiver := digest.WaiverToPaste(f); len(waiver) <= longestWaiver {
			p.field("Waive", faint, waiver)
		} else {
			p.field("Finding", faint, digest.Name(f))
		}
	}
	return strings.Join(p.lines, "\n")
}
