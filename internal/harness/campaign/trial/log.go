package trial

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/session/probe"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/run"
)

const (
	logLinesQuoted = 3
	logLineWidth   = 300
	// stepsLookedBack is how many steps before a violation the log is searched. The cause of a failed wait is usually
	// in the steps just before it.
	stepsLookedBack = 3
)

// throttled matches the two messages that versions of client-go log when their own rate limit delays a request.
var throttled = regexp.MustCompile(`Waited (?:for |before sending request.*?delay"?[=:] ?"?)((?:[\d.]+[a-zµ]+)+).*client-side throttling`)

// judgeWithLog judges a recording, and quotes the subject's log beside each violation.
func judgeWithLog(recording run.Recording, waivers check.Waivers) result.Scenario {
	res := check.Judge(recording.History, waivers)
	res.Output = recording.Output
	for _, violations := range [][]result.Violation{res.Violations, res.Waived} {
		if len(violations) == 0 {
			continue
		}
		log := recording.History.Log(recording.Output)
		for i := range violations {
			quoteLog(&violations[i], linesBefore(violations[i], recording.History, log), recording.History.Limits)
		}
	}
	return res
}

func linesBefore(v result.Violation, h *history.History, log []history.LogLine) []history.LogLine {
	var from time.Duration
	for _, e := range h.Events {
		if e.Step != nil && e.Step.Number == v.Step-stepsLookedBack {
			from = e.At
		}
	}
	return slices.DeleteFunc(slices.Clone(log), func(line history.LogLine) bool {
		return line.At < from || line.At.Seconds() > v.AtSeconds || strings.TrimSpace(line.Text) == "" || h.IsHelper(line.Process) ||
			v.Process != "" && history.ProcessOf(line.Process) != v.Process
	})
}

// quoteLog adds the most useful log lines to a violation. For a crash those are the last. If
// work was late, it also reports client-side throttling.
func quoteLog(v *result.Violation, lines []history.LogLine, limits history.Limits) {
	if v.Check == check.DataRace || v.Check == check.Crash && len(v.Evidence) > 0 {
		return
	}
	isLate := v.Check == check.NotServed || v.Check == check.BystanderBlocked || v.Check == check.StaleOutput || v.Check == check.DeletionStuck
	if waits, longest := throttling(lines); isLate && waits > 0 {
		v.Requests = append(v.Requests, fmt.Sprintf("its own rate limit held back %s, by up to %s",
			plain.Count(waits, "logged request", "logged requests"), plain.Seconds(longest.Seconds())))
		if v.LikelyCause == "" && longest > limits.Released/2 {
			v.LikelyCause = "client-side throttling: raise the client's QPS and burst, or send fewer requests."
		}
	}
	if v.Check != check.Crash {
		lines = mostTelling(v, lines)
	}
	for _, line := range slices.Backward(lines) {
		if text := line.Process + ": " + shortened(line.Entry().Text); len(v.Log) < logLinesQuoted && !slices.Contains(v.Log, text) {
			v.Log = slices.Insert(v.Log, 0, text)
		}
	}
}

// mostTelling keeps the lines of the best kind that the log has. Those about the violation's object or tenant come
// before others, and among them warnings and errors. Routine lines are of use only if they are about one of the two.
func mostTelling(v *result.Violation, lines []history.LogLine) []history.LogLine {
	names := probe.NamesIn(strings.Join(v.Evidence, " "))
	isOfObject := func(line history.LogLine) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(line.Text, name) })
	}
	isOfTenant := func(line history.LogLine) bool { return history.Mentions(line.Text, v.Namespace) }
	trouble := only(lines, func(line history.LogLine) bool { return line.Entry().IsTrouble })
	for _, kind := range [][]history.LogLine{only(trouble, isOfObject), only(trouble, isOfTenant), only(lines, isOfObject), only(lines, isOfTenant)} {
		if len(kind) > 0 {
			return kind
		}
	}
	return trouble
}

// shortened cuts the middle out of a long line, since a structured log has its message first and its error last.
func shortened(text string) string {
	runes := []rune(text)
	if len(runes) <= logLineWidth {
		return text
	}
	return string(runes[:logLineWidth/2]) + "…" + string(runes[len(runes)-logLineWidth/2:])
}

func only(lines []history.LogLine, isWanted func(history.LogLine) bool) []history.LogLine {
	return slices.DeleteFunc(slices.Clone(lines), func(line history.LogLine) bool { return !isWanted(line) })
}

func throttling(lines []history.LogLine) (waits int, longest time.Duration) {
	for _, line := range lines {
		if match := throttled.FindStringSubmatch(line.Text); match != nil {
			delay, _ := time.ParseDuration(match[1])
			waits, longest = waits+1, max(longest, delay)
		}
	}
	return waits, longest
}
