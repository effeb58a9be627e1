package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/report/page"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// The fixed names in a folder.
const (
	reportJSON = "report.json"
	junitXML   = "junit.xml"
	reportHTML = "report.html"
	benchJSON  = "bench.json"
	benchText  = "bench.txt"
	// NewBenchJSON holds a benchmark whose baseline is the folder's bench.json.
	NewBenchJSON = "bench-new.json"

	failuresDir  = "failures"
	logsDir      = "logs"
	historiesDir = "histories"
)

// Folder is the output folder of one run, which holds it locked until Close. It is safe for concurrent use.
type Folder struct {
	dir string
	// root confines every access to the folder, even through links.
	root *os.Root

	mu     sync.Mutex
	ledger *ledger
	// claimed holds this run's file names in lower case, since macOS does not tell cases apart.
	claimed map[string]bool
	closed  bool
}

// Open creates dir if need be, and removes what an earlier run wrote there, except for this run's inputs.
// Earlier files in failures/ stay until Finish, since this run may be replaying them.
func Open(dir string, inputs ...string) (*Folder, error) {
	f, err := openAsIs(dir)
	if err != nil {
		return nil, err
	}
	// An input is the user's from now on.
	maps.DeleteFunc(f.ledger.sums, func(name, _ string) bool {
		return slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, filepath.Join(dir, name)) })
	})
	if err := f.ledger.sweep(isReplay); err != nil {
		return nil, errors.Join(fmt.Errorf("output folder %s: %w", dir, err), f.Close())
	}
	if err := f.setAside(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func openAsIs(dir string) (_ *Folder, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("output folder %s: %w", dir, err)
		}
	}()
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, claimed: map[string]bool{}}
	if f.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	if f.ledger, err = openLedger(f.root); err != nil {
		return nil, errors.Join(err, f.root.Close())
	}
	if err := f.checkWritable(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func isReplay(name string) bool { return path.Dir(name) == failuresDir }

// Add writes a scenario's logs and history, and its replay file unless that is nil. It notes in s the files that it
// could write, and drops s.Output and s.History, so that a long run's memory stays flat.
func (f *Folder) Add(s *result.Scenario, replay []byte) error {
	var errs []error
	keep := func(err error) bool {
		errs = append(errs, err)
		return err == nil
	}
	if replay != nil {
		if name := f.replayName(s); keep(f.write(name, bytesOf(replay))) {
			s.File = name
		}
	}
	for _, process := range slices.Sorted(maps.Keys(s.Output)) {
		if name := f.logName(s, process); keep(f.write(name, bytesOf(s.Output[process]))) {
			if s.Logs == nil {
				s.Logs = map[string]string{}
			}
			s.Logs[process] = name
		}
	}
	if s.History != nil {
		if name := f.historyName(s); keep(f.write(name, func(w io.Writer) error { return writeHistory(w, s.History) })) {
			s.HistoryFile = name
		}
	}
	s.Output, s.History = nil, nil
	// The first error stands for all: on a full disk they are the same.
	return cmp.Or(errs...)
}

// Finish writes report.json, junit.xml and report.html. It tries each, whatever became of the others.
func (f *Folder) Finish(r *result.Report) error { return f.finish(r, nil) }

func (f *Folder) finish(r *result.Report, bench *result.Bench) error {
	return errors.Join(
		f.writeDurably(reportJSON, func(w io.Writer) error { return writeJSON(w, r) }),
		f.draw(r, bench),
		f.dropEarlierReplays(r),
	)
}

func (f *Folder) draw(r *result.Report, bench *result.Bench) error {
	return errors.Join(
		f.writeDurably(junitXML, func(w io.Writer) error { return writeJUnit(w, r) }),
		f.writeDurably(reportHTML, func(w io.Writer) error { return page.Write(w, r, bench, savedFiles{f.root}) }),
	)
}

func writeJSON(w io.Writer, r *result.Report) error {
	// Scripts index these lists, so they are empty rather than null.
	stored := *r
	stored.Version, stored.Findings = result.FormatVersion, result.Group(r.Scenarios)
	stored.Scenarios = append([]result.Scenario{}, r.Scenarios...)
	for i := range stored.Scenarios {
		if s := &stored.Scenarios[i]; s.Violations == nil {
			s.Violations = []result.Violation{}
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(stored)
}

// dropEarlierReplays spares them when nothing ran, and when this run replays one, as the next may replay another.
func (f *Folder) dropEarlierReplays(r *result.Report) error {
	if len(r.Scenarios) == 0 {
		return nil
	}
	current := map[string]bool{}
	for i := range r.Scenarios {
		s := &r.Scenarios[i]
		if s.Source != "" && sameFile(filepath.Dir(s.Source), filepath.Join(f.dir, failuresDir)) {
			return nil
		}
		current[s.File] = true
	}
	return f.dropReplaysExcept(current)
}

func (f *Folder) dropReplaysExcept(current map[string]bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.ledger.sweep(func(name string) bool { return !isReplay(name) || current[name] || f.isClaimed(name) })
	if err != nil {
		return fmt.Errorf("output folder %s: %w", f.dir, err)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// WriteFile atomically writes or replaces a file with a fixed name, such as bench.json.
func (f *Folder) WriteFile(name string, data []byte) error {
	if !filepath.IsLocal(name) || path.Clean(name) == ledgerName {
		return fmt.Errorf("%q is no name for a file in %s", name, f.dir)
	}
	name = path.Clean(name)
	f.mu.Lock()
	f.markClaimed(name)
	f.mu.Unlock()
	if err := f.writeDurably(name, bytesOf(data)); err != nil || !isBench(name) {
		return err
	}
	// A benchmark never calls Finish, and replays nothing.
	return f.dropReplaysExcept(nil)
}

// Close releases the folder to other runs. It may be called twice.
func (f *Folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil
	}
	f.closed = true
	return errors.Join(f.ledger.close(), f.root.Close())
}
