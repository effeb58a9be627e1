// Package trace reads panics, data races and uncaught exceptions out of a program's output.
package trace

import (
	"slices"
	"strings"
)

const (
	// excerptLines is the most lines that a report quotes, and maxLines the most that are searched for its stack.
	excerptLines = 20
	maxLines     = 120
	// raceStackLines is how much of each stack in a race report is quoted, so that both accesses fit.
	raceStackLines = 4
)

// Cause identifies a panic, a race or an exception. It holds no part of the message, which varies between runs.
type Cause struct {
	// Exception is a type, such as "KeyError" or "nil dereference", and Frame the function that is to blame.
	Exception, Frame string
	// IsFatal means that the process dies of it.
	IsRace, IsFatal bool
}

// Report is a panic or a race.
type Report struct {
	Cause
	Headline string
	Excerpt  []string
}

// Scanner finds the reports in a stream of lines. Its zero value is ready.
type Scanner struct {
	// open is the report whose lines are still coming, and lines are those after its headline.
	open  *Report
	lines []string
}

// Line takes the next line, and returns the reports that it completes.
func (s *Scanner) Line(line string) (done []Report) {
	next := headline(line)
	switch {
	case next == nil && s.open == nil:
		return nil
	case next == nil && s.endsBefore(line):
		return s.Flush()
	case next == nil:
		s.lines = append(s.lines, line)
		return nil
	case next.IsFatal && s.open != nil && !s.open.IsRace && topGoFrame(s.lines) == "":
		// Several goroutines have died of one thing, or a library has logged a panic and raised it again. One stack follows.
		s.open.IsFatal = true
		return nil
	}
	done, s.open = s.Flush(), next
	// A structured log has the stack on the same line.
	if at := strings.LastIndex(line, `\npanic(`); at >= 0 {
		s.lines = strings.Split(strings.ReplaceAll(line[at+len(`\n`):], `\t`, "\t"), `\n`)
		return append(done, s.Flush()...)
	}
	return done
}

// endsBefore reports whether the open report is complete without this line.
func (s *Scanner) endsBefore(line string) bool {
	switch {
	case len(s.lines) == maxLines:
		return true
	case s.open.IsRace:
		return strings.HasPrefix(line, "=====")
	case topGoFrame(s.lines) == "":
		return len(s.lines) >= excerptLines && !isInGoStack(line)
	}
	return !isInGoStack(line)
}

// Flush returns the open report, if there is one, with what it has so far.
func (s *Scanner) Flush() []Report {
	if s.open == nil {
		return nil
	}
	r, lines := *s.open, s.lines
	s.open, s.lines = nil, nil
	if r.IsRace {
		r.Frame, lines = racingWriter(lines), topsOfStacks(lines)
	} else if r.Frame == "" {
		r.Frame = topGoFrame(lines)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	r.Excerpt = lines[:min(len(lines), excerptLines)]
	return []Report{r}
}

// headline returns a new report if the line begins one. It knows the messages of Go and Rust, and of the libraries that
// recover from a panic and continue.
func headline(line string) *Report {
	switch {
	case strings.HasPrefix(line, "WARNING: DATA RACE"):
		return &Report{Cause: Cause{IsRace: true}, Headline: line}
	case strings.HasPrefix(line, "panic: "), strings.HasPrefix(line, "fatal error: "):
		return &Report{Cause: Cause{Exception: goException(line), IsFatal: true}, Headline: line}
	case strings.HasPrefix(line, "thread '") && strings.Contains(line, " panicked at "):
		// Whether it ends the process depends on the thread.
		return &Report{Cause: Cause{Exception: "panic", Frame: rustFile(line), IsFatal: strings.HasPrefix(line, "thread 'main'")}, Headline: line}
	}
	for _, recovered := range []string{"Observed a panic", "http: panic serving"} {
		if at := strings.Index(line, recovered); at >= 0 {
			return &Report{Cause: Cause{Exception: goException(line[at:])}, Headline: line[at:]}
		}
	}
	return nil
}

// topsOfStacks keeps the unindented lines of a race report, and the first few under each.
func topsOfStacks(lines []string) []string {
	depth := 0
	return slices.DeleteFunc(lines, func(line string) bool {
		if depth++; !strings.HasPrefix(line, " ") {
			depth = 0
		}
		return depth > raceStackLines
	})
}
