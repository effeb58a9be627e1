// Package page writes report.html: one file without scripts that loads nothing else.
package page

import (
	"embed"
	"html/template"
	"io"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/chart"
	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

//go:embed *.tmpl style.css
var sources embed.FS

const (
	// detailBudget is the size of the page past which scenarios lose their pictures and logs.
	// The most urgent scenarios come first, so they are the last to lose them.
	detailBudget = 3 << 20
	// maxUnfolded bounds the scenarios that the browser has to lay out on opening.
	maxUnfolded = 10
	maxIndexed  = 25
)

// Files reads what a report refers to by name.
type Files interface {
	History(name string) (*history.History, error)
	LogTail(name string) (string, error)
}

// Write draws a report, a benchmark or both. It holds one history in memory at a time.
func Write(w io.Writer, r *result.Report, bench *result.Bench, files Files) error {
	templates, err := template.New("").Funcs(template.FuncMap{
		"line": plain.Line, "text": plain.Text, "seconds": plain.Seconds, "number": chart.Number, "latencies": chart.Latencies,
		"idleTime": digest.IdleTime, "idleRows": digest.IdleRows,
		"unusedCount": digest.UnusedCount, "unusedRows": digest.UnusedRows, "grantersWarning": digest.GrantersWarning,
	}).ParseFS(sources, "*.tmpl", "style.css")
	if err != nil {
		return err
	}
	out := &countingWriter{w: w}
	var scenarios []*result.Scenario
	if r != nil {
		scenarios = digest.ByUrgency(r)
	}
	head, unfolded := newSummary(r, bench, scenarios), 0
	if err := templates.ExecuteTemplate(out, "head", head); err != nil {
		return err
	}
	for i, s := range scenarios {
		view := newScenario(s, i, out.written < detailBudget, files)
		isExample := slices.ContainsFunc(head.Findings, func(f finding) bool { return f.Shortest == s })
		if unfolded < maxUnfolded && (isExample || digest.NeedsAttention(s) && len(s.Violations) == 0) {
			view.Unfolded, unfolded = true, unfolded+1
		}
		if err := templates.ExecuteTemplate(out, "scenario", view); err != nil {
			return err
		}
	}
	return templates.ExecuteTemplate(out, "foot", bench)
}

type countingWriter struct {
	w       io.Writer
	written int
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.written += n
	return n, err
}

type summary struct {
	Subject string
	Report  *result.Report
	Verdict result.Verdict
	Counts  string
	Caveats []digest.Caveat
	Checks  []digest.Row
	// Judged counts the checks that had something to judge.
	Judged   int
	Findings []finding
	// Index lists the scenarios that keep the run from passing and are in no finding.
	Index     []indexEntry
	Unindexed int
}

type indexEntry struct {
	ID, Title, Gist string
	Verdict         result.Verdict
}

func newSummary(r *result.Report, bench *result.Bench, sorted []*result.Scenario) summary {
	if r == nil {
		return summary{Subject: bench.Subject}
	}
	view := summary{Subject: r.Subject, Report: r, Verdict: digest.Verdict(r), Counts: digest.Counts(r), Checks: digest.CheckRows(r)}
	view.Caveats = slices.DeleteFunc(digest.Caveats(r), digest.Caveat.IsCoverage)
	for _, row := range view.Checks {
		view.Judged += min(row.Count, 1)
	}
	view.Findings = newFindings(r, sorted)
	for i, s := range sorted {
		switch {
		case !digest.NeedsAttention(s), len(s.Violations) > 0:
		case len(view.Index) < maxIndexed:
			view.Index = append(view.Index, indexEntry{scenarioID(i), digest.Title(s), gist(s), s.Verdict})
		default:
			view.Unindexed++
		}
	}
	return view
}
