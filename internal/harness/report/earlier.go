package report

import (
	"errors"
	"fmt"
	"maps"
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

// Outputs lists the JSON and YAML files that runs have left in dir, if it is an output folder.
func Outputs(dir string) (paths []string) {
	// The ledger is a hidden file, which an archive of the folder may lack.
	if !exists(filepath.Join(dir, ledgerName)) && !exists(filepath.Join(dir, reportHTML)) {
		return nil
	}
	for _, name := range append(ownYAML(dir), reportJSON, benchJSON, NewBenchJSON, "traffic.json") {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// ownYAML goes by the ledger and not by name, since passing over a user's scenario could turn a failure into a pass.
func ownYAML(dir string) []string {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, err := openRegular(root, ledgerName)
	if err != nil {
		return nil
	}
	defer file.Close()
	l := &ledger{root: root, file: file, sums: map[string]string{}}
	_ = l.read()
	return slices.DeleteFunc(slices.Collect(maps.Keys(l.sums)), func(name string) bool { return filepath.Ext(name) != ".yaml" || !l.owns(name) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
