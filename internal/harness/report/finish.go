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
	return f.conclude(f.dropEarlierReplays(r), func(trouble error) []namedContent {
		told := *r
		told.Error = withTrouble(r.Error, trouble)
		return append(f.drawings(&told), namedContent{reportJSON, func(w io.Writer) error { return writeJSON(w, &told) }})
	})
}

func (f *Folder) drawings(r *result.Report) []namedContent {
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
	hasEarlier, mayReplace := f.has(benchJSON), !f.isForeign(benchJSON) && !sameFile(baseline, filepath.Join(f.dir, benchJSON))
	f.mu.Unlock()

	var name string
	err = f.conclude(cmp.Or(err, f.dropReplaysExcept(nil)), func(trouble error) []namedContent {
		told := *b
		told.Error = withTrouble(b.Error, trouble)
		isComplete := told.Error == ""
		if name = benchJSON; hasEarlier && (!mayReplace || !isComplete) {
			name = newBenchJSON
		}
		files := []namedContent{benchPage(&told)}
		if text != nil && (isComplete || !hasEarlier) {
			files = append(files, namedContent{benchText, bytesOf(text)})
		}
		return append(files, namedContent{name, func(w io.Writer) error {
			encoder := json.NewEncoder(w)
			encoder.SetIndent("", "  ")
			return encoder.Encode(&told)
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

func withTrouble(earlier string, trouble error) string {
	if trouble == nil {
		return earlier
	}
	return strings.TrimSpace(fmt.Sprintf("%s\nwriting the report: %v", earlier, trouble))
}

// conclude writes the files that give the verdict. The last is the one from which the others can be drawn again.
// Trouble changes the verdict, so after any the files are made anew, and none that was made before it remains.
func (f *Folder) conclude(trouble error, render func(trouble error) []namedContent) error {
	if trouble == nil {
		if trouble = f.writeAll(render(nil)); trouble == nil {
			return f.clearUnfinished()
		}
	}
	f.mu.Lock()
	for _, name := range []string{reportHTML, junitXML} {
		if f.ledger.owns(name) {
			trouble = errors.Join(trouble, f.root.Remove(name))
		}
	}
	f.mu.Unlock()
	// On a disk that is nearly full, the most needed file gets the room. Further errors would only repeat the first.
	files := render(trouble)
	slices.Reverse(files)
	for i, file := range files {
		if f.writeDurably(file.name, file.body) == nil && i == 0 {
			_ = f.clearUnfinished()
		}
	}
	return trouble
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
