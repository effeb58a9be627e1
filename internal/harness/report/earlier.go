package report

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// earlierSuffix is added to the name of an earlier run's file, so that tools which look for junit.xml or *.xml do not
// find it.
const earlierSuffix = ".earlier"

// unfinishedMark is an empty file that is in a folder from the start of a command until its verdict is saved. While it
// is there, nothing else in the folder counts as a verdict. It is not hidden, so that an archive of the folder has it.
const unfinishedMark = "kubechurn-unfinished"

// SetAside renames the files that hold the verdict in dir, so that a command which fails before it saves its own
// verdict does not seem to have that one. It returns a note for each of the user's files that it renamed. It leaves a
// folder alone while another run is writing there.
func SetAside(dir string) (notes []string, err error) {
	isThere := func(name string) bool { return exists(filepath.Join(dir, name)) }
	if !slices.ContainsFunc(append(verdictFiles(), benchJSON, newBenchJSON), isThere) {
		return nil, nil
	}
	f, err := openAsIs(dir)
	if errors.Is(err, errBusy) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	err = f.setAside()
	return f.takeNotes(), errors.Join(err, f.Close())
}

func verdictFiles() []string { return []string{reportJSON, junitXML, reportHTML} }

func (f *Folder) setAside() error {
	var errs []error
	for _, name := range verdictFiles() {
		errs = append(errs, f.moveAside(name))
	}
	if !f.has(unfinishedMark) {
		errs = append(errs, f.root.WriteFile(unfinishedMark, nil, 0o666))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("output folder %s: %w", f.dir, err)
	}
	return nil
}

// moveAside renames a file, if it is there, to a name that no file of the user's has. The caller holds f.mu, or has not
// shared f yet.
func (f *Folder) moveAside(name string) error {
	if info, err := f.root.Lstat(name); err != nil || info.IsDir() {
		return nil
	}
	isOurs, aside := f.index.owns(name), name+earlierSuffix
	for n := 2; f.belongsToUser(aside); n++ {
		aside = fmt.Sprintf("%s%s-%d", name, earlierSuffix, n)
	}
	if err := f.root.Rename(name, aside); err != nil {
		return err
	}
	if isOurs {
		_ = f.index.record(aside, f.index.sums[name])
		return nil
	}
	f.notes = append(f.notes, fmt.Sprintf("%s was not as kubechurn wrote it, so it is kept as %s", filepath.Join(f.dir, name), aside))
	return nil
}

func (f *Folder) takeNotes() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	notes := f.notes
	f.notes = nil
	return notes
}

func (f *Folder) has(name string) bool {
	_, err := f.root.Lstat(name)
	return err == nil
}

// Outputs lists the JSON and YAML files that runs have left in dir, if it is an output folder.
func Outputs(dir string) (paths []string) {
	// The file index is a hidden file, which an archive of the folder may lack.
	if !exists(filepath.Join(dir, indexName)) && !exists(filepath.Join(dir, reportHTML)) {
		return nil
	}
	for _, name := range append(ownYAML(dir), reportJSON, benchJSON, newBenchJSON, TrafficJSON) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// ownYAML lists the YAML files that kubechurn wrote in dir. It goes by the file index and not by name, because skipping
// a user's scenario could turn a failure into a pass.
func ownYAML(dir string) []string {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, err := openRegular(root, indexName)
	if err != nil {
		return nil
	}
	defer file.Close()
	index := &fileIndex{root: root, file: file, sums: map[string]string{}}
	_ = index.read()
	return slices.DeleteFunc(slices.Collect(maps.Keys(index.sums)), func(name string) bool { return filepath.Ext(name) != ".yaml" || !index.owns(name) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
