package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// maxListedUnpassed bounds the scenarios that the summary names, maxListedUnchecked the checks that it explains, and
// notesLimit the notes on scenarios.
const (
	maxListedUnpassed  = 8
	maxListedUnchecked = 6
	notesLimit         = 3
)

// Summary prints the findings, the verdict on the whole run, and what the run did not show.
func (c *Console) Summary(r *result.Report) {
	p := printer{colours: c.colours}
	if findings, _ := digest.Findings(r); len(findings) > 0 {
		p.lines = append([]string{""}, describeFindings(findings, c.colours)...)
	}
	p.lines = append(p.lines, "", fmt.Sprintf("%s %s: %s (%s)",
		c.colours.verdict(digest.Verdict(r)), plain.Line(r.Subject), digest.Counts(r), plain.Seconds(r.Seconds)))
	p.listUnpassed(r, c.isCondensed)
	for _, caveat := range condensed(digest.Caveats(r)) {
		colour := yellow
		if slices.Contains([]string{digest.Checked, digest.Kubernetes, digest.Idle, digest.UnusedRBAC}, caveat.Label) {
			colour = faint
		}
		if caveat.Label == digest.NotApplicable {
			caveat.Text = digest.SomeOf(slices.Sorted(maps.Keys(r.NotApplicable))) + "; report.html says why"
		}
		p.prose(caveat.Label, colour, caveat.Text)
	}
	for _, note := range joinAlike(r.Notes) {
		p.prose("Note", faint, note)
	}
	if c.isCondensed {
		p.notesOnPasses(r)
	}
	p.field("Error", red, r.Error)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.running = nil
	c.print(strings.Join(p.lines, "\n"))
}

// condensed makes one line of the checks that judged nothing, if there are many, as after a run of a few scenarios.
func condensed(caveats []digest.Caveat) []digest.Caveat {
	isUnchecked := func(c digest.Caveat) bool { return c.Label == digest.Unchecked }
	var checks []string
	for _, c := range caveats {
		if check, _, _ := strings.Cut(c.Text, ":"); isUnchecked(c) {
			checks = append(checks, check)
		}
	}
	if len(checks) <= maxListedUnchecked {
		return caveats
	}
	at := slices.IndexFunc(caveats, isUnchecked)
	return slices.Replace(caveats, at, at+len(checks), digest.Caveat{Label: digest.Unchecked, Text: strings.Join(checks, ", ") + "; report.html says why"})
}

// joinAlike makes one note of neighbours that begin with the same words and a colon.
func joinAlike(notes []string) (joined []string) {
	for _, note := range notes {
		start, rest, found := strings.Cut(note, ": ")
		if n := len(joined); found && n > 0 && strings.HasPrefix(joined[n-1], start+": ") {
			joined[n-1] += "; " + rest
		} else {
			joined = append(joined, note)
		}
	}
	return joined
}

// listUnpassed lists the scenarios that did not pass, unless a finding or a waiver already names them.
func (p *printer) listUnpassed(r *result.Report, withSkipped bool) {
	bad := slices.DeleteFunc(digest.ByUrgency(r), func(s *result.Scenario) bool {
		isListedSkip := withSkipped && s.Verdict == result.Skipped && len(s.Waived) == 0
		return len(s.Violations) > 0 || !digest.NeedsAttention(s) && !isListedSkip
	})
	for _, s := range bad[:min(len(bad), maxListedUnpassed)] {
		gist := plain.Cut(plain.Lines(digest.Gist(s))[0], proseWidth)
		p.lines = append(p.lines, fmt.Sprintf("  %s: %s", plain.Line(fmt.Sprintf("%s (%s)", digest.Title(s), s.Verdict)), gist))
	}
	if len(bad) > maxListedUnpassed {
		p.lines = append(p.lines, fmt.Sprintf("  and %d more, which report.html has", len(bad)-maxListedUnpassed))
	}
}

// notesOnPasses prints the notes of scenarios that passed, for a run that printed no line for each scenario.
func (p *printer) notesOnPasses(r *result.Report) {
	var notes []string
	for _, s := range r.Scenarios {
		if s.Verdict == result.Pass && len(s.Notes) > 0 {
			notes = append(notes, s.Name+": "+strings.Join(s.Notes, "; "))
		}
	}
	if rest := len(notes) - notesLimit; rest > 1 {
		notes = append(notes[:notesLimit], fmt.Sprintf("%d more scenarios passed with notes, which report.html has", rest))
	}
	for _, note := range notes {
		p.prose("Note", faint, note)
	}
}
