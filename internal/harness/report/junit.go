package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	// Skipped is not among the totals, because the schema of Jenkins's xUnit plugin refuses it on testsuites.
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
	Output  string      `xml:"system-out,omitempty"`
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// writeJUnit shows a failure or an error exactly when the exit status is not 0, for CI systems that read only this file.
func writeJUnit(w io.Writer, r *result.Report) error {
	suite := junitSuite{junitTotals: junitTotals{Name: plain.Line(r.Subject), Time: junitTime(r.Seconds)}}
	for i := range r.Scenarios {
		suite.add(junitCaseOf(&r.Scenarios[i]))
	}
	if failure := runError(r); failure != "" {
		problem := &junitProblem{Message: plain.Lines(failure)[0], Type: "run", Text: plain.Text(failure)}
		suite.add(junitCase{Name: "(run)", Time: junitTime(0), Error: problem})
	}
	findings, _ := digest.Findings(r)
	suite.Output = strings.Join(append(describeFindings(findings, palette{}), plain.Text(strings.Join(caveats(r), "\n"))), "\n")

	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(junitSuites{junitTotals: suite.junitTotals, Suite: suite}); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (s *junitSuite) add(c junitCase) {
	c.Class = "kubechurn." + s.Name
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func junitCaseOf(s *result.Scenario) junitCase {
	c := junitCase{Name: plain.Line(digest.Title(s)), Time: junitTime(s.Seconds)}
	text := describe(s, palette{}, violationsPerCheck)
	var output []string
	switch {
	case len(s.Violations) > 0:
		first := s.Violations[0]
		c.Failure = &junitProblem{Message: plain.Line(first.Check + ": " + first.Message), Type: plain.Line(first.Check), Text: text}
	case s.Verdict == result.Fail:
		c.Failure = &junitProblem{Message: plain.Line(s.Reason), Text: text}
	case digest.NeedsAttention(s):
		c.Error = &junitProblem{Message: plain.Line(s.Reason), Type: plain.Line(string(s.Verdict)), Text: text}
	case s.Verdict == result.Skipped:
		c.Skipped = &junitProblem{Message: plain.Line(s.Reason)}
	case len(s.Waived)+len(s.Notes) > 0:
		output = append(output, text)
	}
	for _, check := range digest.NotChecked(s) {
		output = append(output, plain.Line("Not checked: "+check))
	}
	for _, process := range slices.Sorted(maps.Keys(s.Logs)) {
		output = append(output, plain.Line(fmt.Sprintf("Log of %s: %s", process, s.Logs[process])))
	}
	c.Output = strings.Join(output, "\n")
	return c
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }

// runError says what kept a run from passing, if no scenario's result explains that.
func runError(r *result.Report) string {
	explained := slices.ContainsFunc(r.Scenarios, func(s result.Scenario) bool { return digest.NeedsAttention(&s) })
	if r.Error == "" && !explained && r.Count(result.Pass) == 0 {
		return "no scenario ran"
	}
	return r.Error
}

// caveats returns the lines that say what a whole run does and does not show.
func caveats(r *result.Report) []string {
	var lines []string
	for _, caveat := range digest.Caveats(r) {
		lines = append(lines, caveat.String())
	}
	return append(lines, r.Notes...)
}
