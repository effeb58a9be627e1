package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// The findings of a run share evidenceLines, so that many of them still fit on a screen or two.
const (
	evidenceLines = 24
	mostForOne    = 12
)

func describeFindings(findings []result.Finding, colours palette) (texts []string) {
	for _, f := range findings {
		texts = append(texts, describeFinding(f, colours, min(max(evidenceLines/len(findings), 1), mostForOne)))
	}
	return texts
}

func describeFinding(f result.Finding, colours palette, evidence int) string {
	p := printer{colours: colours}
	p.lines = []string{colours.paint(red, plain.Line(f.Check+":")) + " " + plain.Line(cmp.Or(f.Summary, "violated"))}
	for _, line := range digest.Evidence(f.Example, evidence) {
		p.indent(plain.Lines(line))
	}
	p.field("Likely cause", faint, f.Example.LikelyCause)
	where := f.Scenarios[0]
	if place := digest.PlaceOf(f); place != "" {
		where = fmt.Sprintf("%s (%s)", where, place)
	}
	p.field("In", faint, strings.TrimSuffix(where+", "+digest.Others(f), ", "))
	p.field("Replay", faint, f.Shortest.Replay)
	p.field("Waive", faint, digest.WaiverToPaste(f))
	return strings.Join(p.lines, "\n")
}
