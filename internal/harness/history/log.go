package history

import (
	"cmp"
	"maps"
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
