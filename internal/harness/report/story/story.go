// Package story prints a history for kubechurn explain, as lines of text in order of time.
package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Filter chooses which lines are printed. Steps, and lines that concern every namespace and process, always are.
type Filter struct {
	// Namespace keeps what is about it, and the log lines that name it.
	Namespace string
	// Process is the name of a process in the subject file, or of one of its replicas.
	Process string
	// All keeps the lines that do not bear on the scenario's first violation.
	All bool
}

type entry struct {
	at                       time.Duration
	kind, process, namespace string
	text                     string
	// isTrouble marks a request that failed, an obligation that was not met, and a warning or an error in a log.
	isTrouble bool
	isRead    bool
}

const (
	logKind = "log"
	// longestLogLine holds only in an excerpt.
	longestLogLine = 240
)

// Tell returns the lines for a history, safe to print. It refuses a filter that names a namespace or a process which
// the history does not have.
func Tell(h *history.History, s *result.Scenario, log []history.LogLine, filter Filter) (lines []string, err error) {
	entries := entriesOf(h)
	for _, line := range log {
		entries = append(entries, entry{at: line.At, kind: logKind, process: line.Process, text: line.Text, isTrouble: line.Entry().IsTrouble})
	}
	for _, v := range slices.Concat(s.Violations, s.Waived, s.Expected) {
		kind := "VIOLATION"
		if v.Waiver != "" {
			kind = "waived"
		}
		at := time.Duration(v.AtSeconds*float64(time.Second)) + time.Microsecond
		entries = append(entries, entry{at: at, kind: kind, namespace: v.Namespace, text: cmp.Or(v.Finding, v.Check) + ": " + v.Message})
	}
	if err := filter.check(entries); err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.at, b.at) })
	entries = slices.DeleteFunc(entries, func(e entry) bool { return !filter.keeps(e) })
	shown := entries
	if violations := slices.Concat(s.Violations, s.Expected, s.Waived); !filter.All && len(violations) > 0 && len(entries) > mostShown {
		shown = bearingOn(violations[0], entries)
	}
	for _, e := range shown {
		if e.kind == logKind && len(shown) < len(entries) {
			e.text = plain.Cut(history.LogLine{Text: e.text}.Entry().Text, longestLogLine)
		}
		text := strings.TrimPrefix(e.process+": "+e.text, ": ")
		lines = append(lines, plain.Line(fmt.Sprintf("%9.3f  %-9s %s", e.at.Seconds(), e.kind, text)))
	}
	if len(shown) < len(entries) {
		lines = append(lines, "", fmt.Sprintf("These are the %d of %d lines that bear most on the violation. --all prints every one.", len(shown), len(entries)))
	}
	return lines, nil
}

func (f Filter) check(entries []entry) error {
	namespaces, processes := map[string]bool{}, map[string]bool{}
	for _, e := range entries {
		namespaces[e.namespace], processes[e.process], processes[history.ProcessOf(e.process)] = true, true, true
	}
	known := func(what, name string, names map[string]bool) error {
		if delete(names, ""); name == "" || names[name] {
			return nil
		}
		return fmt.Errorf("there is no %s %q, only %s", what, name, strings.Join(slices.Sorted(maps.Keys(names)), ", "))
	}
	return cmp.Or(known("namespace", f.Namespace, namespaces), known("process", f.Process, processes))
}

func (f Filter) keeps(e entry) bool {
	switch {
	case f.Process != "" && e.process != "" && f.Process != e.process && f.Process != history.ProcessOf(e.process):
		return false
	case f.Namespace != "" && e.kind == logKind:
		return history.Mentions(e.text, f.Namespace)
	}
	return f.Namespace == "" || e.namespace == "" || e.namespace == f.Namespace
}
