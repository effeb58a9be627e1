package report

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func benchHTML(b *result.Bench) ([]byte, error) {
	var html bytes.Buffer
	err := benchPage(b).body(&html)
	return html.Bytes(), err
}

func saveBench(t *testing.T, dir string, b *result.Bench, baseline string) {
	t.Helper()
	f, err := Open(dir)
	must(t, err)
	defer f.Close()
	b.Version, b.Results = 1, []result.Latency{}
	_, err = f.FinishBench(b, []byte(b.Subject), baseline)
	must(t, err)
}

func TestTheUsersFilesAreNeverOverwritten(t *testing.T) {
	names := []string{reportJSON, junitXML, reportHTML, TrafficJSON, "coverage.txt", benchJSON, newBenchJSON, benchText, junitXML + earlierSuffix}
	dir := t.TempDir()
	for _, name := range names {
		put(t, filepath.Join(dir, name), "my "+name)
	}
	var notes []string
	for round := range 3 {
		said, err := SetAside(dir)
		must(t, err)
		f, err := Open(dir)
		must(t, err)
		r := runOf()
		must(t, errors.Join(f.WriteFile(TrafficJSON, fmt.Append(nil, round)), f.WriteFile("coverage.txt", fmt.Append(nil, round)), f.Finish(r), f.Close()))
		notes = append(append(notes, said...), r.Notes...)
		saveBench(t, dir, &result.Bench{Subject: fmt.Sprint(round)}, "")
	}
	copies := map[string]int{}
	for _, name := range filesIn(t, dir) {
		copies[read(t, dir, name)]++
	}
	for _, name := range names {
		if copies["my "+name] != 1 {
			t.Errorf("the user's %s is there %d times", name, copies["my "+name])
		}
	}
	wantEqual(t, read(t, dir, benchJSON), "my bench.json")
	wantEqual(t, len(notes), 5)
	wantContains(t, strings.Join(notes, "\n"), "junit.xml.earlier-2", "traffic.json.earlier")
}

func TestDrawingAgainKeepsAnEditedPage(t *testing.T) {
	dir := save(t, t.TempDir(), runOf())
	put(t, filepath.Join(dir, reportHTML), "mine")
	must(t, os.Remove(filepath.Join(dir, indexName)))
	_, err := Merge([]string{dir}, "")
	must(t, err)
	wantFiles(t, dir, "junit.xml", "report.html", "report.html.earlier", "report.json")
	wantEqual(t, read(t, dir, "report.html.earlier"), "mine")
}

func TestOnlyACompleteBenchmarkReplacesAnother(t *testing.T) {
	dir := save(t, t.TempDir(), runOf(leaking("old")))
	latest := func() *result.Report {
		r, err := Merge([]string{dir}, "")
		must(t, err)
		return r
	}
	saveBench(t, dir, &result.Bench{Subject: "first"}, "")
	wantFiles(t, dir, "bench.json", "bench.txt", "report.html")
	first := read(t, dir, benchJSON) + read(t, dir, benchText)

	saveBench(t, dir, &result.Bench{Subject: "stub", Error: "interrupted"}, "")
	wantEqual(t, latest().Bench.Error, "interrupted")
	save(t, dir, runOf(failed("a")))
	wantEqual(t, latest().ExitCode(), 1)
	wantEqual(t, read(t, dir, benchJSON)+read(t, dir, benchText), first)

	saveBench(t, dir, &result.Bench{Subject: "second"}, "")
	wantEqual(t, latest().Bench.Subject, "second")
	wantContains(t, read(t, dir, benchJSON), "second")
}

func TestAFolderHasNoVerdictAfterACommandThatDidNotFinish(t *testing.T) {
	for name, begin := range map[string]func(dir string) error{
		"refused": func(dir string) error {
			_, err := SetAside(dir)
			return err
		},
		"killed": func(dir string) error {
			f, err := Open(dir)
			must(t, err)
			return f.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			onlyBaseline, failedRun := t.TempDir(), t.TempDir()
			put(t, filepath.Join(onlyBaseline, benchJSON), read(t, "testdata/v1/bench", benchJSON))
			saveBench(t, failedRun, &result.Bench{}, "")
			save(t, failedRun, runOf(failed("a")))
			for _, dir := range []string{onlyBaseline, failedRun} {
				must(t, begin(dir))
				// An archive of the folder may lack its hidden files.
				must(t, os.Remove(filepath.Join(dir, indexName)))
				_, err := Merge([]string{filepath.Join(dir, benchJSON)}, "")
				must(t, err)
				_, err = Merge([]string{dir}, "")
				wantContains(t, fmt.Sprint(err), "has no verdict")
			}
		})
	}
}

func TestShardsAreMergedBesideEarlierBenchmarks(t *testing.T) {
	inputs := []string{t.TempDir(), t.TempDir()}
	for i, dir := range inputs {
		saveBench(t, dir, &result.Bench{}, "")
		save(t, dir, shard(i+1, 2, passing("a")))
	}
	r, err := Merge(inputs, t.TempDir())
	must(t, err)
	wantEqual(t, len(r.Scenarios), 2)
}
