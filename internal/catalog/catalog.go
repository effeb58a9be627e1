// Package catalog turns what a user names into scenarios: built-in names, files and folders.
package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/suite"
	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/report"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
	repro "github.com/kubechurn/kubechurn/internal/repro/scenarios"
	"github.com/kubechurn/kubechurn/scenarios/builtin"
)

// SlowSet names the slow built-in scenarios, and the points of the sweeps that the default suite leaves out.
const SlowSet = "slow"

// slowExecutor is the one scenario of repro that can also be run by name. It is not in the default suite.
const slowExecutor = "slow-executor"

const builtinDir = "scenarios/builtin/"

// Source returns the file of a built-in scenario: its path in the repository, and its text.
func Source(name string) (path string, text []byte, err error) {
	files, dir := builtin.Files, builtinDir
	if name == slowExecutor {
		files, dir = repro.Files, repro.Dir
	}
	text, err = files.ReadFile(name + ".yaml")
	return dir + name + ".yaml", text, err
}

// Builtin returns every built-in scenario, by name.
func Builtin() ([]*scenario.Scenario, error) {
	entries, err := builtin.Files.ReadDir(".")
	if err != nil {
		return nil, err
	}
	names := []string{slowExecutor}
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	var all []*scenario.Scenario
	for _, name := range names {
		path, data, err := Source(name)
		if err != nil {
			return nil, err
		}
		sc, err := scenario.Parse(path, data)
		if err != nil {
			return nil, err
		}
		all = append(all, sc)
	}
	slices.SortFunc(all, func(a, b *scenario.Scenario) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// Resolve returns the named scenarios or, with no names, the default suite.
func Resolve(names []string) ([]suite.Job, error) {
	all, err := Builtin()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return set(all, isDefault, DefaultShare), nil
	}
	var jobs []suite.Job
	var problems []error
	for _, name := range names {
		named, err := resolve(name, all)
		jobs, problems = append(jobs, named...), append(problems, err)
	}
	return jobs, errors.Join(problems...)
}

func isDefault(sc *scenario.Scenario) bool { return !sc.Slow && sc.Name != slowExecutor }

// furtherPoints says how many further points of a sweep fit into the default suite's budget. The others get none.
var furtherPoints = map[string]int{
	"kill-after-write": 4, "kill-during-cleanup": 2, "kill-during-change": 4, "lagging-cache": 3, "unusual-inputs": 18,
}

// DefaultShare returns the part of a built-in scenario's sweep that the default suite runs. A slow scenario is whole, and so
// is a user's own.
func DefaultShare(sc *scenario.Scenario) trial.Share {
	if sc.Slow || !strings.HasPrefix(sc.File, builtinDir) {
		return trial.Share{}
	}
	return trial.Share{Part: trial.FirstPart, Further: furtherPoints[sc.Name]}
}

func slowShare(sc *scenario.Scenario) trial.Share {
	share := DefaultShare(sc)
	if !sc.Slow {
		share.Part = trial.SecondPart
	}
	return share
}

func quickShare(*scenario.Scenario) trial.Share { return trial.Share{Part: trial.FirstPart} }

func set(all []*scenario.Scenario, has func(*scenario.Scenario) bool, shareOf func(*scenario.Scenario) trial.Share) []suite.Job {
	var jobs []suite.Job
	for _, sc := range all {
		if has(sc) {
			jobs = append(jobs, suite.Job{Scenario: sc, Generic: true, Share: shareOf(sc)})
		}
	}
	return jobs
}

// resolve prefers a built-in name to a file of that name, which ./name still reaches.
func resolve(name string, all []*scenario.Scenario) ([]suite.Job, error) {
	known := []string{SlowSet, QuickSet}
	for _, sc := range all {
		if known = append(known, sc.Name); sc.Name == name {
			return []suite.Job{{Scenario: sc, Generic: true, Requested: true}}, nil
		}
	}
	if name == SlowSet {
		return set(all, func(sc *scenario.Scenario) bool { return sc.Slow || trial.CanBeShared(sc) }, slowShare), nil
	}
	if name == QuickSet {
		return set(all, IsQuick, quickShare), nil
	}
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file, folder or built-in scenario%s", name, yamlfile.Suggest(name, known))
	case err != nil:
		return nil, err
	case info.IsDir():
		return inFolder(name)
	}
	sc, err := scenario.Load(name)
	return []suite.Job{{Scenario: sc, Requested: true}}, err
}

func inFolder(dir string) ([]suite.Job, error) {
	files, err := Files(dir)
	if err != nil {
		return nil, err
	}
	var jobs []suite.Job
	var problems []error
	for _, file := range files {
		if IsSubjectFile(file) {
			continue
		}
		sc, err := scenario.Load(file)
		jobs, problems = append(jobs, suite.Job{Scenario: sc}), append(problems, err)
	}
	if len(jobs) == 0 {
		return nil, fmt.Errorf("%s: the folder holds no scenario file (*.yaml, *.yml or *.json)", dir)
	}
	return jobs, errors.Join(problems...)
}

// Files lists the YAML and JSON files in a folder and below it, leaving out hidden ones, JSON Schemas and the output of runs.
func Files(dir string) ([]string, error) {
	files, err := yamlfile.FilesIn(dir, true)
	var outputs []string
	seen := map[string]bool{}
	for _, file := range files {
		// A run also writes into the sub-folders of its own, so ask each folder up to dir.
		for folder := filepath.Dir(file); !seen[folder]; folder = filepath.Dir(folder) {
			seen[folder], outputs = true, append(outputs, report.Outputs(folder)...)
			if folder == filepath.Clean(dir) {
				break
			}
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return strings.HasSuffix(file, ".schema.json") || slices.Contains(outputs, file)
	}), err
}

// IsSubjectFile reports whether the file can be read and describes a subject.
func IsSubjectFile(path string) bool {
	data, err := yamlfile.ReadFile(path, yamlfile.MaxFileSize)
	return err == nil && subject.IsSubjectFile(data)
}
