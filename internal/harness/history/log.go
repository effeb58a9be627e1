package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// LogLine is something that a process printed.
type LogLine struct {
	At            time.Duration
	Process, Text string
}

// Log puts the output of the instances on the history's clock. It leaves out lines whose time it does not have.
func (h *History) Log(output map[string][]byte) (lines []LogLine) {
	for _, process := range slices.Sorted(maps.Keys(output)) {
		texts, times := strings.Split(string(output[process]), "\n"), h.LogTimes[process]
		for i := range min(len(texts), len(times)) {
			lines = append(lines, LogLine{times[i], process, texts[i]})
		}
	}
	slices.SortStableFunc(lines, func(a, b LogLine) int { return cmp.Compare(a.At, b.At) })
	return lines
}

// Mentions reports whether a text has a name as a whole word, so that team-1 is not found in team-10.
func Mentions(text, name string) bool {
	return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') }), name)
}

// LogEntry is what a line of a log says, whatever its format.
type LogEntry struct {
	// Text is the line or, if that is JSON, its level, message and error.
	Text string
	// IsTrouble means that its level is warning or worse. Without a level, it means that the words say so.
	IsTrouble bool
}

var (
	// level matches klog's first letter, a logfmt key, and a word in capitals near the start, as zap and Python write it.
	level        = regexp.MustCompile(`^([IWEF])\d{4} |\b(?i:level|lvl|severity)="?(\w+)|^.{0,60}?\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)\b`)
	troubleLevel = regexp.MustCompile(`(?i)^([WEF]$|warn|err|fatal|crit|d?panic|[456]0$)`)
	troubleWords = regexp.MustCompile(`(?i)error|fail|warn|forbidden`)
)

// Entry reads the line.
func (l LogLine) Entry() LogEntry {
	text, severity := l.Text, ""
	var fields map[string]any
	if json.Unmarshal([]byte(text), &fields) == nil {
		first := func(keys ...string) string {
			if at := slices.IndexFunc(keys, func(key string) bool { return fields[key] != nil }); at >= 0 {
				return fmt.Sprint(fields[keys[at]])
			}
			return ""
		}
		severity = first("level", "severity", "lvl")
		if message := first("msg", "message"); message != "" {
			text = strings.Join(slices.DeleteFunc([]string{severity, message, first("error", "err")}, func(part string) bool { return part == "" }), ": ")
		}
	} else if match := level.FindStringSubmatch(text); match != nil {
		severity = cmp.Or(match[1:]...)
	}
	return LogEntry{text, troubleLevel.MatchString(severity) || severity == "" && troubleWords.MatchString(text)}
}
