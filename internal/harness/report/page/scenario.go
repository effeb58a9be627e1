package page

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/chart"
	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	violationsPerCheck = 5
	maxEvidenceLines   = 80
	maxLineLength      = 400
	maxLogLines        = 30
)

type scenario struct {
	*result.Scenario
	ID, Title, Gist, Place string
	Unfolded               bool
	Marks                  []mark
	// Rest describes the violations that are not among the Marks.
	Rest      []string
	Unchecked []string
	Timeline  *chart.Figure
	Plots     []chart.Figure
	// NoTimeline says why a history was not drawn.
	NoTimeline string
	LogTails   []logTail
	Links      []link
}

type mark struct {
	chart.Mark
	Excerpt string
}

type logTail struct{ Process, Text string }

type link struct{ Text, URL string }

func scenarioID(i int) string { return fmt.Sprintf("s%d", i+1) }

func violationID(scenario, number int) string {
	return fmt.Sprintf("%s-v%d", scenarioID(scenario), number)
}

func gist(s *result.Scenario) string {
	text := digest.Gist(s)
	if text == "" && len(s.Waived) > 0 {
		text = "waived: " + strings.Join(digest.Checks(s.Waived), ", ")
	}
	return plain.Cut(plain.Lines(text)[0], 140)
}

func newScenario(s *result.Scenario, index int, detailed bool, files Files) *scenario {
	view := &scenario{
		Scenario: s, ID: scenarioID(index), Title: digest.Title(s), Gist: gist(s), Place: digest.Place(s),
		Unchecked: digest.NotChecked(s),
	}
	view.addMarks(s.Violations, index, false, detailed)
	view.addMarks(s.Waived, index, true, detailed)
	view.addLinks()
	switch {
	case detailed:
		view.addCharts(files)
		view.addLogTails(files)
	case s.HistoryFile != "":
		view.NoTimeline = "The timeline and evidence are left out to keep this page small. Run this scenario alone to see them."
	}
	return view
}

func (s *scenario) addMarks(violations []result.Violation, index int, waived, detailed bool) {
	perCheck := 1
	if detailed {
		perCheck = violationsPerCheck
	}
	shown, rest := digest.Few(violations, perCheck)
	if rest != "" {
		s.Rest = append(s.Rest, rest)
	}
	for _, v := range shown {
		number := len(s.Marks) + 1
		f := mark{Mark: chart.Mark{Violation: v, Label: strconv.Itoa(number), Link: violationID(index, number), Waived: waived}}
		f.Message = plain.Cut(f.Message, 5*maxLineLength)
		if detailed {
			f.Excerpt = excerpt(v)
		}
		s.Marks = append(s.Marks, f)
	}
}

func joinCut(lines []string) string {
	for i, line := range lines {
		lines[i] = plain.Cut(line, maxLineLength)
	}
	return strings.Join(lines, "\n")
}

func (s *scenario) addCharts(files Files) {
	h := s.History
	if h == nil && s.HistoryFile != "" {
		var err error
		if h, err = files.History(s.HistoryFile); err != nil {
			s.NoTimeline = "There is no timeline, since the history cannot be read: " + err.Error()
			return
		}
	}
	if h == nil || len(h.Events) == 0 {
		return
	}
	marks := make([]chart.Mark, len(s.Marks))
	for i, f := range s.Marks {
		marks[i] = f.Mark
	}
	timeline := chart.Timeline(h, s.Scenario, marks)
	s.Timeline, s.Plots = &timeline, chart.Samples(h, s.Scenario)
}

func (s *scenario) addLogTails(files Files) {
	if !digest.NeedsAttention(s.Scenario) {
		return
	}
	for _, process := range slices.Sorted(maps.Keys(s.Logs)) {
		tail, err := files.LogTail(s.Logs[process])
		if err != nil {
			tail = "The log cannot be read: " + err.Error()
		}
		if lines := plain.Lines(tail); tail != "" {
			s.LogTails = append(s.LogTails, logTail{process, joinCut(lines[max(len(lines)-maxLogLines, 0):])})
		}
	}
}

func (s *scenario) addLinks() {
	add := func(text, name string) {
		if filepath.IsLocal(name) {
			// The leading dot keeps a name with a colon from being read as a scheme.
			s.Links = append(s.Links, link{text, "./" + (&url.URL{Path: name}).EscapedPath()})
		}
	}
	add("replay file", s.File)
	for _, process := range slices.Sorted(maps.Keys(s.Logs)) {
		add("log of "+process, s.Logs[process])
	}
	add("history", s.HistoryFile)
}
