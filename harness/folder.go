package harness

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// folder saves the runs of one environment, whichever subjects they are of.
type folder struct {
	dir    string
	files  *report.Folder
	finish func() error

	mu       sync.Mutex
	subjects []string
	results  []result.Scenario
}

func openFolder(dir, kubernetes string) (*folder, error) {
	files, err := report.Open(dir)
	if err != nil {
		return nil, err
	}
	f, start := &folder{dir: dir, files: files}, time.Now()
	f.finish = sync.OnceValue(func() error {
		f.mu.Lock()
		defer f.mu.Unlock()
		return errors.Join(files.Finish(&result.Report{
			Subject: strings.Join(f.subjects, ", "), Kubernetes: kubernetes, Seconds: time.Since(start).Seconds(),
			Scenarios: f.results, Checked: check.Tally(f.results),
		}), files.Close())
	})
	return f, nil
}

// add saves a run that ended in trouble as inconclusive, and returns that trouble or its own.
func (f *folder) add(s *Subject, sc *scenario.Scenario, res *result.Scenario, trouble error) error {
	if trouble != nil {
		*res = check.Unrun(sc.Name, result.Inconclusive, trouble.Error())
	}
	if failed, isPreflight := errors.AsType[*preflight.Error](trouble); isPreflight {
		res.Output = failed.Output
	}
	var replay []byte
	if res.Verdict == result.Fail && len(scenario.Calls(sc.Steps)) == 0 {
		replay = scenario.Print(sc)
	}
	err := f.files.Add(res, replay)
	if res.File != "" && s.file != "" {
		res.Replay = "kubechurn run " + report.ShellWord(filepath.Join(f.dir, res.File)) + " --subject " + report.ShellWord(s.file)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.results = append(f.results, *res); !slices.Contains(f.subjects, s.subject.Name) {
		f.subjects = append(f.subjects, s.subject.Name)
	}
	return cmp.Or(trouble, err)
}
