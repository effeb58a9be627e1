package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/report/story"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Explain prints the history of a scenario in a saved run. Without a name it takes the one that shows the first finding.
func Explain(w io.Writer, input, name string, filter story.Filter) error {
	run, err := loadRun(input)
	if err != nil {
		return err
	}
	if run.report == nil {
		return badInput("%s is a benchmark, which has no histories", run.benchFile)
	}
	s, err := chooseScenario(run.report, name)
	if err != nil {
		return badInput("%s: %w", run.file, err)
	}
	root, err := os.OpenRoot(run.dir)
	if err != nil {
		return badInput("%w", err)
	}
	defer root.Close()
	h, err := savedFiles{root}.History(s.HistoryFile)
	if err != nil {
		return badInput("%s: %w", run.dir, err)
	}
	log, remarks := readLogs(root, s, h)
	lines, err := story.Tell(h, s, log, filter)
	if err != nil {
		return badInput("%s: %w", digest.Title(s), err)
	}
	shown := *s
	shown.Notes = slices.Concat(s.Notes, remarks)
	_, err = fmt.Fprintf(w, "%s\n\n%s\n", describeBriefly(&shown, palette{}), strings.Join(lines, "\n"))
	return err
}

func chooseScenario(r *result.Report, name string) (*result.Scenario, error) {
	recorded := slices.DeleteFunc(digest.ByUrgency(r), func(s *result.Scenario) bool { return s.HistoryFile == "" })
	if findings := result.Group(r.Scenarios); name == "" && len(findings) > 0 {
		name = digest.Title(findings[0].Shortest)
	}
	var names []string
	for _, s := range recorded {
		if name == s.Name || name == digest.Title(s) || name == "" && (len(recorded) == 1 || digest.NeedsAttention(s)) {
			return s, nil
		}
		names = append(names, s.Name)
	}
	slices.Sort(names)
	choices := cmp.Or(strings.Join(slices.Compact(names), ", "), "none")
	if name == "" {
		return nil, fmt.Errorf("name a scenario; those with a history are: %s", choices)
	}
	return nil, fmt.Errorf("it has no history of %q; those with one are: %s", name, choices)
}

func readLogs(root *os.Root, s *result.Scenario, h *history.History) (log []history.LogLine, remarks []string) {
	output := map[string][]byte{}
	for _, process := range slices.Sorted(maps.Keys(s.Logs)) {
		text, err := root.ReadFile(s.Logs[process])
		if output[process] = text; err != nil {
			remarks = append(remarks, fmt.Sprintf("the log of %s cannot be read: %v", process, err))
		} else if len(text) > 0 && len(h.LogTimes[process]) == 0 {
			remarks = append(remarks, fmt.Sprintf("this history has no times for the lines of %s", s.Logs[process]))
		}
	}
	return h.Log(output), remarks
}
