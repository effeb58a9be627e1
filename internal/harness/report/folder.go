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

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

// The fixed names in a folder.
const (
	reportJSON = "report.json"
	junitXML   = "junit.xml"
	reportHTML = "report.html"
	benchJSON  = "bench.json"
	benchText  = "bench.txt"
	// newBenchJSON holds a benchmark that must not replace the folder's bench.json.
	newBenchJSON = "bench-new.json"
	// TrafficJSON holds what an exploration learned.
	TrafficJSON = "traffic.json"

	failuresDir  = "failures"
	logsDir      = "logs"
	historiesDir = "histories"
)

// Folder is the output folder of one run, which holds it locked until Close. It is safe for concurrent use.
//
// A folder holds the verdict of the last command that wrote to it, or none. kubechurn removes and replaces only its own
// files. It keeps those that a later command can read as input, until it has written newer ones.
type Folder struct {
	dir string
	// root confines every access to the folder, even through links.
	root *os.Root

	mu    sync.Mutex
	index *fileIndex
	// claimed holds this run's file names in lower case, since macOS does not tell cases apart.
	claimed map[string]bool
	// notes name the user's files that were renamed.
	notes  []string
	closed bool
}

// Open creates dir if need be, sets its earlier verdict aside, and removes what an earlier run wrote there, except for
// files that a later command may read.
func Open(dir string) (*Folder, error) {
	f, err := openAsIs(dir)
	if err != nil {
		return nil, err
	}
	if err := f.setAside(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if err := f.index.removeOwn(isInput); err != nil {
		return nil, errors.Join(fmt.Errorf("output folder %s: %w", dir, err), f.Close())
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
	if f.index, err = openFileIndex(f.root); err != nil {
		return nil, errors.Join(err, f.root.Close())
	}
	if err := f.checkWritable(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func isReplay(name string) bool { return path.Dir(name) == failuresDir }

// isInput reports whether a later command may read the file: run replays it, explore plans from it, or a benchmark is
// compared with it.
func isInput(name string) bool {
	return isReplay(name) || isBench(name) || name == benchText || name == TrafficJSON
}

// Add writes a scenario's logs and history, and its replay file unless that is nil. It notes in s the files that it
// could write, and drops s.Output and s.History, so that a long run's memory stays flat.
func (f *Folder) Add(s *result.Scenario, replay []byte) error {
	var errs []error
	keep := func(err error) bool {
		errs = append(errs, err)
		return err == nil
	}
	if replay != nil {
		replay, isChanged := secret.WithStandIns(replay)
		if isChanged {
			s.Notes = append(s.Notes, "its replay file has stand-ins for the values of its Secrets: if those matter, run the scenario itself")
		}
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
	// Only the first error is returned, since on a full disk all are the same.
	return cmp.Or(errs...)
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

// dropEarlierReplays removes the replay files of earlier runs. It keeps them if nothing ran, or if this run replays one
// of them, since the user may replay another next.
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
	err := f.index.removeOwn(func(name string) bool { return !isReplay(name) || current[name] || f.isClaimed(name) })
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

// WriteFile atomically writes or replaces a file with a fixed name, such as traffic.json.
func (f *Folder) WriteFile(name string, data []byte) error {
	if !filepath.IsLocal(name) || path.Clean(name) == indexName {
		return fmt.Errorf("%q is no name for a file in %s", name, f.dir)
	}
	name = path.Clean(name)
	f.mu.Lock()
	f.markClaimed(name)
	f.mu.Unlock()
	return f.writeDurably(name, bytesOf(data))
}

// Close releases the folder to other runs. It may be called twice.
func (f *Folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil
	}
	f.closed = true
	return errors.Join(f.index.close(), f.root.Close())
}
