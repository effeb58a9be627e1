// Package report presents results on a terminal, in a folder of files and on GitHub Actions.
// All of it is drawn from recorded data, so a saved run can be drawn again without a cluster.
package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Describe explains a result in plain text, without a final line break.
func Describe(s result.Scenario) string { return describe(&s, palette{}, math.MaxInt) }

// violationsPerCheck is how many violations of one check the formats for people show. report.json has all of them.
const violationsPerCheck = 5

func describe(s *result.Scenario, colours palette, perCheck int) string {
	p := printer{colours: colours}
	p.header(s)
	p.violations(s.Violations, perCheck)
	for _, f := range result.Group([]result.Scenario{{Waived: s.Waived}}) {
		p.field("Waived "+digest.Name(f), yellow, fmt.Sprintf("%s (%s)", f.Summary, f.Waiver))
	}
	p.remarks(s)
	p.field("Replay", faint, s.Replay)
	return strings.Join(p.lines, "\n")
}

// describeBriefly prints a scenario's verdict and notes. It leaves out the violations, which the summary prints as
// findings.
func describeBriefly(s *result.Scenario, colours palette) string {
	p := printer{colours: colours}
	if p.header(s); len(s.Violations) > 0 {
		p.lines[0] += "  " + plain.Line(digest.Gist(s))
	}
	p.remarks(s)
	return strings.Join(p.lines, "\n")
}

func (p *printer) header(s *result.Scenario) {
	header := fmt.Sprintf("%s %s (%s)", p.colours.verdict(s.Verdict), plain.Line(digest.Title(s)), plain.Seconds(s.Seconds))
	if len(s.Violations) > 0 && s.Source != "" {
		header += "  " + p.colours.paint(faint, plain.Line(digest.Place(s)))
	}
	p.lines = append(p.lines, header)
}

func (p *printer) remarks(s *result.Scenario) {
	p.field("Reason", faint, s.Reason)
	for _, note := range s.Notes {
		p.field("Note", faint, note)
	}
}

// printer gathers lines that are safe to print.
type printer struct {
	colours palette
	lines   []string
}

func (p *printer) violations(all []result.Violation, perCheck int) {
	shown, rest := digest.Few(all, perCheck)
	for i, v := range shown {
		p.field(v.Check, red, cmp.Or(v.Message, "violated"))
		for _, evidence := range digest.Evidence(v, math.MaxInt) {
			p.indent(plain.Lines(evidence))
		}
		// Neighbours that share a cause state it once.
		if i+1 == len(shown) || shown[i+1].LikelyCause != v.LikelyCause || shown[i+1].Finding != v.Finding {
			p.field("Owed", faint, v.Owed)
			p.field("Likely cause", faint, v.LikelyCause)
			p.field("Finding", faint, v.Finding)
		}
	}
	p.field("Not shown", faint, rest)
}

func (p *printer) field(label string, c colour, text string) {
	if text == "" {
		return
	}
	lines := plain.Lines(text)
	p.lines = append(p.lines, "  "+p.colours.paint(c, plain.Line(label+":"))+" "+lines[0])
	p.indent(lines[1:])
}

// Prose is wrapped at proseWidth, and cut after proseLines. A command is neither, since it is there to be copied.
const (
	proseWidth = 120
	proseLines = 4
)

// prose is field for a text that may be long, and that report.html has in full.
func (p *printer) prose(label string, c colour, text string) {
	if text == "" {
		return
	}
	lines := []string{""}
	room := proseWidth - len(label+":   ")
	for word := range strings.SplitSeq(plain.Line(text), " ") {
		last := &lines[len(lines)-1]
		if *last != "" && utf8.RuneCountInString(*last+word) >= room {
			lines, room = append(lines, word), proseWidth-len("    ")
		} else {
			*last = strings.TrimPrefix(*last+" "+word, " ")
		}
	}
	if len(lines) > proseLines {
		lines = append(lines[:proseLines-1], lines[proseLines-1]+" … (see report.html)")
	}
	p.field(label, c, strings.Join(lines, "\n"))
}

func (p *printer) indent(lines []string) {
	for _, line := range lines {
		p.lines = append(p.lines, "    "+line)
	}
}

// colour is the parameter of an ANSI "select graphic rendition" sequence.
type colour string

const (
	red    colour = "1;31"
	green  colour = "32"
	yellow colour = "33"
	faint  colour = "2"
)

// palette paints nothing unless it is on.
type palette struct{ on bool }

func (p palette) paint(c colour, text string) string {
	if !p.on {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (p palette) verdict(v result.Verdict) string {
	switch v {
	case result.Pass:
		return p.paint(green, "PASS")
	case result.Fail:
		return p.paint(red, "FAIL")
	case result.Skipped:
		return p.paint(faint, "SKIP")
	}
	return p.paint(yellow, "INCONCLUSIVE")
}
