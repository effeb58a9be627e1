package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// GitHub shows ten annotations of a level for a step, and drops a job summary of over 1 MiB.
const (
	maxAnnotations     = 10
	maxAnnotationText  = 4000
	maxSummaryFindings = 30
	maxSummaryRows     = 200
	maxSummaryCell     = 200
	maxCaveat          = 800
)

// GitHub writes annotations to w and appends a job summary, when the process runs on GitHub Actions.
func GitHub(w io.Writer, r *result.Report) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	_, err := io.WriteString(w, annotations(r))
	return errors.Join(err, appendSummary(os.Getenv("GITHUB_STEP_SUMMARY"), r))
}

func annotations(r *result.Report) string {
	var lines []string
	if failure := runError(r); failure != "" {
		lines = append(lines, annotation("title=kubechurn", plain.Text(failure)))
	}
	findings, _ := digest.Findings(r)
	for _, f := range findings {
		title := property(digest.Title(f.Shortest) + ": " + digest.Name(f))
		lines = append(lines, annotation(location(f.Shortest.Source, f.Example.Line)+"title="+title, describeFinding(f, palette{}, maxEvidencePerFinding)))
	}
	for _, s := range unexplained(r) {
		title := property(digest.Title(s) + ": " + string(s.Verdict))
		lines = append(lines, annotation(location(s.Source, 0)+"title="+title, Describe(*s)))
	}
	return strings.Join(lines[:min(len(lines), maxAnnotations)], "")
}

// unexplained returns the scenarios that keep the run from passing, and are in no finding.
func unexplained(r *result.Report) []*result.Scenario {
	return slices.DeleteFunc(digest.ByUrgency(r), func(s *result.Scenario) bool { return !digest.NeedsAttention(s) || len(s.Violations) > 0 })
}

func annotation(properties, text string) string {
	text = strings.NewReplacer("%", "%25", "\n", "%0A").Replace(plain.Cut(text, maxAnnotationText))
	return "::error " + properties + "::" + text + "\n"
}

func property(value string) string {
	return strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C").Replace(plain.Cut(plain.Line(value), 250))
}

// location pins an annotation to the scenario's file, if that is in the repository. A built-in scenario's is not.
func location(source string, line int) string {
	if info, err := os.Stat(source); err != nil || info.IsDir() {
		return ""
	}
	source, sourceErr := filepath.Abs(source)
	workspace, workspaceErr := filepath.Abs(os.Getenv("GITHUB_WORKSPACE"))
	file, err := filepath.Rel(workspace, source)
	if cmp.Or(sourceErr, workspaceErr, err) != nil || !filepath.IsLocal(file) {
		return ""
	}
	if line > 0 {
		return fmt.Sprintf("file=%s,line=%d,", property(file), line)
	}
	return "file=" + property(file) + ","
}

func appendSummary(name string, r *result.Report) error {
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err == nil {
		_, err = file.WriteString(jobSummary(r))
		err = cmp.Or(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("job summary: %w", err)
	}
	return nil
}

func jobSummary(r *result.Report) string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n## kubechurn: %s %s\n\n%s in %s.\n\n",
		palette{}.verdict(digest.Verdict(r)), markdown(r.Subject, maxSummaryCell), digest.Counts(r), plain.Seconds(r.Seconds))
	if r.Error != "" {
		fmt.Fprintf(&b, "The run ended early:\n\n%s\n", fenced(plain.Text(r.Error)))
	}
	findings, _ := digest.Findings(r)
	for _, f := range findings[:min(len(findings), maxSummaryFindings)] {
		b.WriteString(fenced(describeFinding(f, palette{}, maxEvidencePerFinding)) + "\n")
	}
	lines := caveats(r)
	for _, line := range lines[:min(len(lines), maxSummaryRows)] {
		fmt.Fprintf(&b, "- %s\n", markdown(line, maxCaveat))
	}
	summaryTable(&b, digest.ByUrgency(r))
	scenarios := unexplained(r)
	for _, s := range scenarios[:min(len(scenarios), maxAnnotations)] {
		b.WriteString("\n" + fenced(Describe(*s)))
	}
	return b.String()
}

func summaryTable(b *strings.Builder, scenarios []*result.Scenario) {
	if len(scenarios) == 0 {
		return
	}
	b.WriteString("\n| Verdict | Scenario | Time | Why |\n|---|---|--:|---|\n")
	for _, s := range scenarios[:min(len(scenarios), maxSummaryRows)] {
		why := digest.Gist(s)
		if why == "" && len(s.Waived) > 0 {
			why = "waived: " + strings.Join(digest.Checks(s.Waived), ", ")
		}
		fmt.Fprintf(b, "| %s | %s | %s | %s |\n",
			palette{}.verdict(s.Verdict), markdown(digest.Title(s), maxSummaryCell), plain.Seconds(s.Seconds), markdown(why, maxSummaryCell))
	}
	if rest := len(scenarios) - maxSummaryRows; rest > 0 {
		fmt.Fprintf(b, "\nreport.json has %d more.\n", rest)
	}
}

// markdown puts text in a code span, because GitHub finds links, mentions and emoji even in escaped text. It escapes
// the two characters that could end the span or its table cell.
func markdown(text string, most int) string {
	text = strings.TrimFunc(plain.Cut(plain.Line(text), most), unicode.IsSpace)
	if text == "" {
		return ""
	}
	return "`" + strings.NewReplacer("`", `\x60`, "|", `\x7c`).Replace(text) + "`"
}

// fenced makes a code block whose fence is longer than any run of backticks in it.
func fenced(text string) string {
	text = plain.Cut(text, maxAnnotationText)
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n" + text + "\n" + fence + "\n"
}
