package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// earlierSuffix takes a file out of reach of whatever looks for junit.xml or *.xml.
const earlierSuffix = ".earlier"

// SetAside renames the reports in dir, so that a run which never writes its own cannot be credited with them.
// It leaves a folder alone while another run is writing there.
func SetAside(dir string) error {
	isThere := func(name string) bool { return exists(filepath.Join(dir, name)) }
	if !slices.ContainsFunc(verdictFiles(), isThere) {
		return nil
	}
	f, err := openAsIs(dir)
	if errors.Is(err, errBusy) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(f.setAside(), f.Close())
}

func verdictFiles() []string { return []string{reportJSON, junitXML, reportHTML} }

func (f *Folder) setAside() error {
	for _, name := range verdictFiles() {
		if info, err := f.root.Lstat(name); err != nil || info.IsDir() {
			continue
		}
		if err := f.root.Rename(name, name+earlierSuffix); err != nil {
			return fmt.Errorf("output folder %s: %w", f.dir, err)
		}
		if sum, listed := f.ledger.sums[name]; listed {
			_ = f.ledger.record(name+earlierSuffix, sum)
		}
	}
	return nil
}

// IsOutput reports whether a JSON file, a YAML file or a folder is one that a run left in its output folder.
func IsOutput(path string) bool {
	dir, name := filepath.Split(filepath.Clean(path))
	isRepro, _ := filepath.Match("repro-*.yaml", name)
	hasOwnName := isRepro || slices.Contains([]string{reportJSON, benchJSON, NewBenchJSON, "traffic.json", failuresDir}, name)
	// The ledger is a hidden file, which an archive of the folder may lack.
	return hasOwnName && (exists(filepath.Join(dir, ledgerName)) || exists(filepath.Join(dir, reportHTML)))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
