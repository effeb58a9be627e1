package suite

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/usage"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/report/digest"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Output says where results go.
type Output struct {
	Terminal io.Writer
	// Dir is the report's folder.
	Dir string
	// SubjectFile is as in result.Report.
	SubjectFile string
	// ReplayCommand returns the command line that runs a saved scenario against the same subject.
	ReplayCommand func(file string) string
}

// Recording shows and saves results as they come. It is safe for concurrent use.
type Recording struct {
	Console *report.Console
	Folder  *report.Folder

	output Output
	start  time.Time

	mu     sync.Mutex
	report result.Report
	order  []int
	// inapplicable is keyed by position.
	inapplicable map[int]result.Scenario
}

// Record opens the report's folder. total is the number of results to come, or 0 if that is unknown.
func Record(output Output, subject string, total int, shard *result.Shard) (*Recording, error) {
	folder, err := report.Open(output.Dir)
	if err != nil {
		return nil, err
	}
	console := report.NewConsole(output.Terminal, total)
	console.ShowProgress()
	return &Recording{
		Console: console, Folder: folder, output: output, start: time.Now(), inapplicable: map[int]result.Scenario{},
		report: result.Report{Version: result.FormatVersion, Subject: subject, SubjectFile: output.SubjectFile, Shard: shard},
	}, nil
}

// Write prints a line of progress above the status line.
func (r *Recording) Write(line []byte) (int, error) {
	r.Console.Println(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

// Add saves a result, which takes the given position in the report. A failure is saved with the scenario that replays it.
func (r *Recording) Add(position int, res result.Scenario, replay *scenario.Scenario) error {
	// The folder hides the secrets in a replay file in its own way, which keeps the file valid.
	file := res.Narrowed
	if res.Narrowed = nil; file == nil && res.Verdict == result.Fail && replay != nil {
		file = scenario.Print(replay)
	}
	res = secret.MaskedCopy(res)
	err := r.Folder.Add(&res, file)
	if res.File != "" {
		res.Replay = r.output.ReplayCommand(filepath.Join(r.output.Dir, res.File))
	}
	r.Console.Finished(res)
	r.mu.Lock()
	defer r.mu.Unlock()
	at, _ := slices.BinarySearch(r.order, position)
	r.order, r.report.Scenarios = slices.Insert(r.order, at, position), slices.Insert(r.report.Scenarios, at, res)
	return err
}

// Note adds notes to the report, each once.
func (r *Recording) Note(notes ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, note := range notes {
		if !slices.Contains(r.report.Notes, note) {
			r.report.Notes = append(r.report.Notes, note)
		}
	}
}

// RunsOn notes the version of the API server.
func (r *Recording) RunsOn(env *trial.Environment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Kubernetes = env.Cluster.Version
}

// addFigures leaves out the unused permissions of a run that is not complete, since the rest of it might have used them.
func (r *Recording) addFigures(tally *usage.Tally, isComplete bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.report.Idle = secret.MaskedCopy(tally.Idle()); isComplete {
		r.report.RBAC = secret.MaskedCopy(tally.RBAC())
	}
}

// Results returns the results so far.
func (r *Recording) Results() []result.Scenario {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.report.Scenarios)
}

// Finish writes the reports and prints the summary. cause is why the run ended early, if it did.
func (r *Recording) Finish(cause error) *result.Report {
	defer r.Folder.Close()
	defer r.Console.Close()
	if failed, isPreflight := errors.AsType[*preflight.Error](cause); isPreflight {
		preflight := check.Unrun(preflight.Name, result.Inconclusive, failed.Cause.Error())
		preflight.Output, preflight.History = failed.Output, failed.History
		cause = errors.Join(cause, r.Add(-1, preflight, nil))
	}
	rep := &r.report
	rep.Seconds, rep.Checked = time.Since(r.start).Seconds(), check.Tally(rep.Scenarios)
	if cause != nil {
		rep.Error = cause.Error()
	}
	rep.Error, rep.Notes, rep.NotApplicable = secret.Mask(rep.Error), secret.MaskedCopy(rep.Notes), secret.MaskedCopy(rep.NotApplicable)
	if err := r.Folder.Finish(rep); err != nil {
		rep.Error = strings.TrimSpace(fmt.Sprintf("%s\nwriting the report: %v", rep.Error, err))
	}
	r.Console.Summary(rep)
	if findings, _ := digest.Findings(rep); len(findings) > 0 && rep.SubjectFile != "" {
		r.Console.Println("To accept these findings until they are fixed: kubechurn waive " + report.ShellWord(r.output.Dir))
	}
	if err := report.GitHub(r.output.Terminal, rep); err != nil {
		r.Console.Println("The job summary could not be written: " + err.Error())
	}
	return rep
}
