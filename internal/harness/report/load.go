package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// ErrInput is in every error of Merge that is the fault of its inputs.
var ErrInput = errors.New("bad input")

const maxReportBytes = 256 << 20

func badInput(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInput, fmt.Errorf(format, args...))
}

// savedRun is one input of Merge. It has a report or a benchmark.
type savedRun struct {
	dir       string
	file      string
	report    *result.Report
	benchFile string
	bench     *result.Bench
}

func loadRun(input string) (*savedRun, error) {
	run, err := locate(input)
	if err != nil {
		return nil, err
	}
	if run.benchFile != "" {
		run.bench = &result.Bench{}
		if _, err := decode(run.benchFile, "results", run.bench); err != nil {
			return nil, err
		}
	}
	if run.file != "" {
		run.report = &result.Report{}
		doc, err := decode(run.file, "scenarios", run.report)
		if err != nil {
			return nil, err
		}
		if err := run.validate(doc); err != nil {
			return nil, err
		}
	}
	return run, nil
}

func locate(input string) (*savedRun, error) {
	info, err := os.Stat(input)
	switch {
	case err != nil:
		return nil, badInput("%w", err)
	case !info.IsDir() && isBench(filepath.Base(input)):
		return &savedRun{dir: filepath.Dir(input), benchFile: input}, nil
	case !info.IsDir():
		return &savedRun{dir: filepath.Dir(input), file: input}, nil
	}
	ifPresent := func(name string) string {
		if _, err := os.Lstat(filepath.Join(input, name)); errors.Is(err, fs.ErrNotExist) {
			return ""
		}
		return filepath.Join(input, name)
	}
	benchFile := cmp.Or(ifPresent(newBenchJSON), ifPresent(benchJSON))
	switch {
	case ifPresent(unfinishedMark) != "":
		return nil, badInput("%s has no verdict: the last command that used it was refused or killed, or is still running", input)
	case ifPresent(reportJSON) != "":
		// A benchmark would have set it aside, so any that is here is older.
		return &savedRun{dir: input, file: ifPresent(reportJSON)}, nil
	case benchFile == "":
		return nil, badInput("%s holds neither %s nor %s", input, reportJSON, benchJSON)
	}
	return &savedRun{dir: input, benchFile: benchFile}, nil
}

// document is a JSON file, kept so that errors can name a line.
type document struct {
	name string
	data []byte
}

func (d document) errorAt(offset int, format string, args ...any) error {
	line := 1 + bytes.Count(d.data[:min(max(offset, 0), len(d.data))], []byte{'\n'})
	return badInput("%s:%d: %s", d.name, line, fmt.Sprintf(format, args...))
}

// errorAtField returns an error that points at the first line where the key has that value.
func (d document) errorAtField(key string, value any, format string, args ...any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It was decoded from JSON.
	pattern, err := regexp.Compile(regexp.QuoteMeta(fmt.Sprintf("%q", key)) + `\s*:\s*` + regexp.QuoteMeta(string(bytes.TrimSpace(encoded.Bytes()))))
	if err == nil {
		if match := pattern.FindIndex(d.data); match != nil {
			return d.errorAt(match[0], format, args...)
		}
	}
	return badInput("%s: %s", d.name, fmt.Sprintf(format, args...))
}

func readDocument(name string) (document, error) {
	file, err := os.Open(name)
	if err != nil {
		return document{}, badInput("%w", err)
	}
	defer file.Close()
	// A file that went through an editor or a Windows shell may have a byte order mark, or be UTF-16.
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxReportBytes+1), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return document{}, badInput("%s: %w", name, err)
	}
	if len(data) > maxReportBytes {
		return document{}, badInput("%s: larger than %d MiB", name, maxReportBytes>>20)
	}
	return document{name, data}, nil
}

// decode reads a saved JSON file. It checks the version first, since a newer format may have changed anything else. It
// allows unknown fields, which a later release may add to this version.
func decode(name, requiredKey string, into any) (document, error) {
	doc, err := readDocument(name)
	if err != nil {
		return doc, err
	}
	var head struct {
		Version int `json:"version"`
	}
	var keys map[string]json.RawMessage
	if err := doc.unmarshal(&keys, &head); err != nil {
		return doc, err
	}
	switch {
	case head.Version > result.FormatVersion:
		return doc, doc.errorAtField("version", head.Version,
			"version %d is newer than this kubechurn, which reads version %d", head.Version, result.FormatVersion)
	case head.Version < 1:
		return doc, doc.errorAt(0, `not written by kubechurn: it has no "version" of 1 or more`)
	case keys[requiredKey] == nil:
		return doc, doc.errorAt(0, "not written by kubechurn: it has no %q", requiredKey)
	}
	return doc, doc.unmarshal(into)
}

func (d document) unmarshal(targets ...any) error {
	for _, target := range targets {
		err := json.Unmarshal(d.data, target)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return d.errorAt(int(syntax.Offset)-1, "%v", syntax)
		}
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			if mismatch.Field == "" {
				return d.errorAt(0, "not written by kubechurn: it is a JSON %s, not an object", mismatch.Value)
			}
			return d.errorAt(int(mismatch.Offset)-1, "%s cannot be a JSON %s", mismatch.Field, mismatch.Value)
		}
		if err != nil {
			return badInput("%s: %w", d.name, err)
		}
	}
	return nil
}

func (run *savedRun) validate(doc document) error {
	if shard := run.report.Shard; shard != nil && (shard.Index < 1 || shard.Index > shard.Count) {
		return doc.errorAtField("index", shard.Index, "there is no shard %d/%d", shard.Index, shard.Count)
	}
	root, err := os.OpenRoot(run.dir)
	if err != nil {
		return badInput("%w", err)
	}
	defer root.Close()
	for i := range run.report.Scenarios {
		s := &run.report.Scenarios[i]
		if !slices.Contains([]result.Verdict{result.Pass, result.Fail, result.Inconclusive, result.Skipped}, s.Verdict) {
			return doc.errorAtField("verdict", s.Verdict,
				"scenario %q has the verdict %q, which is none of pass, fail, inconclusive and skipped", s.Name, s.Verdict)
		}
		references := [][2]string{{"file", s.File}, {"history", s.HistoryFile}}
		for _, process := range slices.Sorted(maps.Keys(s.Logs)) {
			references = append(references, [2]string{process, s.Logs[process]})
		}
		for _, ref := range references {
			if err := checkReference(root, ref[1]); err != nil {
				return doc.errorAtField(ref[0], ref[1], "%q %v", ref[1], err)
			}
		}
	}
	return nil
}

// checkReference checks that a file which the report names is inside its folder. The file may be missing, because a
// report.json is of use on its own.
func checkReference(root *os.Root, name string) error {
	if name == "" {
		return nil
	}
	if !filepath.IsLocal(name) {
		return errors.New("leads outside the report's folder")
	}
	file, err := openRegular(root, name)
	switch {
	case err == nil:
		return file.Close()
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return fmt.Errorf("is not a readable file inside the report's folder: %w", err)
}
