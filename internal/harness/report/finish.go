package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/page"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

type namedContent struct {
	name string
	body content
}

// Finish writes report.json, junit.xml and report.html, and adds the folder's notes to r. If one of the files cannot be
// written, the others say so, and show a run that did not pass.
func (f *Folder) Finish(r *result.Report) error {
	r.Notes = append(r.Notes, f.takeNotes()...)
	return f.writeVerdict(f.dropEarlierReplays(r), func(writeErr error) []namedContent {
		shown := *r
		shown.Error = withWriteError(r.Error, writeErr)
		return append(f.renderedFiles(&shown), namedContent{reportJSON, func(w io.Writer) error { return writeJSON(w, &shown) }})
	})
}

func (f *Folder) renderedFiles(r *result.Report) []namedContent {
	return []namedContent{
		{reportHTML, func(w io.Writer) error { return page.Write(w, r, nil, savedFiles{f.root}) }},
		{junitXML, func(w io.Writer) error { return writeJUnit(w, r) }},
	}
}

// FinishBench writes a benchmark, its page and, unless that is nil, its text for benchstat. It returns notes for the user.
// An earlier bench.json is replaced only if it is kubechurn's own, is not the baseline, and b is complete.
func (f *Folder) FinishBench(b *result.Bench, text []byte, baseline string) (notes []string, err error) {
	f.mu.Lock()
	// Left in place, it would be taken for this benchmark.
	err = f.moveAside(newBenchJSON)
	hasEarlier, mayReplace := f.has(benchJSON), !f.belongsToUser(benchJSON) && !sameFile(baseline, filepath.Join(f.dir, benchJSON))
	f.mu.Unlock()

	var name string
	err = f.writeVerdict(cmp.Or(err, f.dropReplaysExcept(nil)), func(writeErr error) []namedContent {
		shown := *b
		shown.Error = withWriteError(b.Error, writeErr)
		isComplete := shown.Error == ""
		if name = benchJSON; hasEarlier && (!mayReplace || !isComplete) {
			name = newBenchJSON
		}
		files := []namedContent{benchPage(&shown)}
		if text != nil && (isComplete || !hasEarlier) {
			files = append(files, namedContent{benchText, bytesOf(text)})
		}
		return append(files, namedContent{name, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(&shown)
		}})
	})
	if notes = f.takeNotes(); name == newBenchJSON && f.has(name) {
		notes = append(notes, fmt.Sprintf("%s is left as it is. This run is in %s.", benchJSON, filepath.Join(f.dir, name)))
	}
	return notes, err
}

func benchPage(b *result.Bench) namedContent {
	return namedContent{reportHTML, func(w io.Writer) error { return page.Write(w, nil, b, nil) }}
}

func withWriteError(earlier string, writeErr error) string {
	if writeErr == nil {
		return earlier
	}
	return strings.TrimSpace(fmt.Sprintf("%s\nwriting the report: %v", earlier, writeErr))
}

// writeVerdict writes the files that give the verdict. render returns them, and the last one is the file from which the
// others can be made again. An error in writing changes the verdict, so after one all the files are rendered again with
// that error, and no file from before it remains.
func (f *Folder) writeVerdict(writeErr error, render func(writeErr error) []namedContent) error {
	if writeErr == nil {
		if writeErr = f.writeAll(render(nil)); writeErr == nil {
			return f.clearUnfinished()
		}
	}
	f.mu.Lock()
	for _, name := range []string{reportHTML, junitXML} {
		if f.index.owns(name) {
			writeErr = errors.Join(writeErr, f.root.Remove(name))
		}
	}
	f.mu.Unlock()
	// On a disk that is nearly full, the most needed file gets the room. Further errors would only repeat the first.
	files := render(writeErr)
	slices.Reverse(files)
	for i, file := range files {
		if f.writeDurably(file.name, file.body) == nil && i == 0 {
			_ = f.clearUnfinished()
		}
	}
	return writeErr
}

func (f *Folder) writeAll(files []namedContent) error {
	for _, file := range files {
		if err := f.writeDurably(file.name, file.body); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) clearUnfinished() error {
	if err := f.root.Remove(unfinishedMark); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
