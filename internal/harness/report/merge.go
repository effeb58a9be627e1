package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Merge draws one saved run, or all the shards of one, into out, with their logs, histories and replay files.
// An input is a folder, a report.json or a bench.json. out may be an input's folder; if it is empty, the only
// input is drawn in place. Unless every input is good, nothing is written, and an earlier merge in out is set aside.
//
// The report that is returned for a benchmark alone has nil Scenarios, which no other has, and the benchmark in Bench.
func Merge(inputs []string, out string) (*result.Report, error) {
	runs, err := loadRuns(inputs)
	if err != nil {
		isInOut := func(input string) bool {
			return sameFile(input, out) || sameFile(filepath.Dir(input), out) && !isFolder(input)
		}
		if out != "" && !slices.ContainsFunc(inputs, isInOut) {
			notes, asideErr := SetAside(out)
			for _, note := range notes {
				err = fmt.Errorf("%w\n%s", err, note)
			}
			err = errors.Join(err, asideErr)
		}
		return nil, err
	}
	if out == "" && len(runs) > 1 {
		return nil, badInput("merging %d shards needs a folder to write to; give --out", len(runs))
	}
	out = cmp.Or(out, runs[0].dir)

	open := Open
	if slices.ContainsFunc(runs, func(run *savedRun) bool { return sameFile(run.dir, out) }) {
		open = openAsIs
	}
	f, err := open(out)
	if err != nil {
		return nil, err
	}
	r, err := f.merge(runs)
	return r, errors.Join(err, f.Close())
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func loadRuns(inputs []string) ([]*savedRun, error) {
	if len(inputs) == 0 {
		return nil, badInput("no report to read; name a folder or a %s", reportJSON)
	}
	runs := make([]*savedRun, len(inputs))
	for i, input := range inputs {
		var err error
		if runs[i], err = loadRun(input); err != nil {
			return nil, err
		}
	}
	return runs, sortShards(runs)
}

func (f *Folder) merge(runs []*savedRun) (*result.Report, error) {
	first := runs[0]
	if first.bench != nil {
		return &result.Report{Version: result.FormatVersion, Subject: first.bench.Subject, Bench: first.bench}, f.drawBench(first)
	}
	if first.report.Scenarios == nil {
		first.report.Scenarios = []result.Scenario{}
	}
	if len(runs) == 1 && sameFile(first.file, filepath.Join(f.dir, reportJSON)) {
		// Rewriting report.json would lose any field that a later release has added.
		err := f.writeAll(f.renderedFiles(first.report))
		first.report.Notes = append(first.report.Notes, f.takeNotes()...)
		return first.report, err
	}
	if err := f.collectFiles(runs); err != nil {
		return nil, err
	}
	merged := combine(runs)
	return merged, f.Finish(merged)
}

func (f *Folder) drawBench(run *savedRun) error {
	if sameFile(run.dir, f.dir) {
		return f.writeAll([]namedContent{benchPage(run.bench)})
	}
	from, err := os.OpenRoot(run.dir)
	if err != nil {
		return err
	}
	defer from.Close()
	var text []byte
	if file, err := openRegular(from, benchText); err == nil {
		defer file.Close()
		if text, err = io.ReadAll(file); err != nil {
			return err
		}
	}
	_, err = f.FinishBench(run.bench, text, "")
	return err
}

// collectFiles brings the runs' files into the folder. Those that are there already keep their names.
func (f *Folder) collectFiles(runs []*savedRun) error {
	var elsewhere []*savedRun
	for _, run := range runs {
		if !sameFile(run.dir, f.dir) {
			elsewhere = append(elsewhere, run)
			continue
		}
		for _, s := range run.report.Scenarios {
			for _, name := range append(slices.Collect(maps.Values(s.Logs)), s.File, s.HistoryFile) {
				f.markClaimed(name)
			}
		}
	}
	for _, run := range elsewhere {
		if err := f.copyRun(run); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) copyRun(run *savedRun) error {
	from, err := os.OpenRoot(run.dir)
	if err != nil {
		return err
	}
	defer from.Close()
	missing := 0
	move := func(old string, claim func() string) string {
		if old == "" || err != nil {
			return ""
		}
		var name string
		if name, err = f.copyIn(from, old, claim); name == "" {
			missing++
		}
		return name
	}
	for i := range run.report.Scenarios {
		s := &run.report.Scenarios[i]
		old := s.File
		if s.File = move(old, func() string { return f.replayName(s) }); s.File != "" {
			s.Replay = withMergedPath(s.Replay, old, filepath.Join(f.dir, s.File))
		}
		s.HistoryFile = move(s.HistoryFile, func() string { return f.historyName(s) })
		for _, process := range slices.Sorted(maps.Keys(s.Logs)) {
			s.Logs[process] = move(s.Logs[process], func() string { return f.logName(s, process) })
		}
		maps.DeleteFunc(s.Logs, func(_, name string) bool { return name == "" })
	}
	if missing > 0 {
		note := fmt.Sprintf("%s names %s missing", run.file, plain.Count(missing, "file that is", "files that are"))
		run.report.Notes = append(run.report.Notes, note)
	}
	return err
}

// copyIn returns the new name of a file, or none if there is no such file.
func (f *Folder) copyIn(from *os.Root, old string, claim func() string) (string, error) {
	file, err := openRegular(from, old)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", badInput("%s: %w", from.Name(), err)
	}
	defer file.Close()
	name := claim()
	return name, f.write(name, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWord quotes a word for a command that people paste.
func ShellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// withMergedPath makes a replay command name the merged copy of its file, since a shard's folder was on another machine.
func withMergedPath(command, oldFile, newPath string) string {
	for _, word := range regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+`).FindAllStringIndex(command, -1) {
		if strings.HasSuffix(strings.TrimRight(command[word[0]:word[1]], `'"`), oldFile) {
			return command[:word[0]] + ShellWord(newPath) + command[word[1]:]
		}
	}
	return command
}
