package report

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func wantFiles(t *testing.T, dir string, names ...string) {
	t.Helper()
	wantEqual(t, strings.Join(filesIn(t, dir), "\n"), strings.Join(names, "\n"))
}

func failed(name string) result.Scenario {
	return result.Scenario{Name: name, Verdict: result.Fail, Violations: []result.Violation{{Check: check.Crash, Message: "it exited"}}}
}

func TestFolderHoldsARun(t *testing.T) {
	r := runOf(leaking("leak"))
	written := r.Scenarios[0].History
	dir := save(t, filepath.Join(t.TempDir(), "new", "out"), r)
	wantFiles(t, dir, "failures/leak.yaml", "histories/leak.json.gz", "junit.xml", "logs/leak.manager.log", "report.html", "report.json")

	s := r.Scenarios[0]
	wantEqual(t, read(t, dir, s.File), "name: leak\n")
	wantEqual(t, read(t, dir, s.Logs["manager"]), "starting\nlog of leak\n")
	wantEqual(t, s.History == nil && s.Output == nil, true)
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	loaded, err := savedFiles{root}.History(s.HistoryFile)
	must(t, err)
	wantEqual(t, reflect.DeepEqual(loaded, written), true)
}

func TestListsAreNeverNull(t *testing.T) {
	wantContains(t, read(t, save(t, t.TempDir(), &result.Report{}), reportJSON), `"scenarios": []`, `"version": 1`)
	wantContains(t, read(t, save(t, t.TempDir(), runOf(result.Scenario{Verdict: result.Pass})), reportJSON), `"violations": []`)
}

func TestClashingNamesGetFilesOfTheirOwn(t *testing.T) {
	dir := t.TempDir()
	f, err := Open(dir)
	must(t, err)
	defer f.Close()
	long := strings.Repeat("long", 200)
	scenarios := []result.Scenario{
		{Name: "a"}, {Name: "a"}, {Name: "A"}, {Name: "a-2"}, {Name: "a/"}, {Name: "a", Run: 1}, {Name: "a", Run: 2},
		{Name: ""}, {Name: "日本"}, {Name: long + "1"}, {Name: long + "2"},
	}
	var workers sync.WaitGroup
	for i := range scenarios {
		scenarios[i].Output = map[string][]byte{long + "x": {'x'}, long + "y": {'y'}}
		workers.Go(func() {
			if err := f.Add(&scenarios[i], fmt.Append(nil, i)); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	folded := map[string]bool{}
	for i, s := range scenarios {
		wantEqual(t, read(t, dir, s.File)+read(t, dir, s.Logs[long+"x"])+read(t, dir, s.Logs[long+"y"]), fmt.Sprint(i, "xy"))
		folded[strings.ToLower(s.File)] = true
	}
	wantEqual(t, len(folded), len(scenarios))
	wantEqual(t, scenarios[6].File, "failures/a-run2.yaml")
}

func TestALaterRunClearsOnlyWhatKubechurnWrote(t *testing.T) {
	dir := save(t, t.TempDir(), runOf(leaking("old"), failed("edited"), failed("again")))
	mine := []string{"failures/edited.yaml", "failures/taken.yaml", "logs/mine.log", "notes.txt"}
	for _, name := range mine {
		put(t, filepath.Join(dir, name), "mine")
	}
	put(t, filepath.Join(dir, temporaryPrefix+"KILLED"), "half")

	f, err := Open(dir)
	must(t, err)
	wantLacks(t, strings.Join(filesIn(t, dir), " "), "report.json", "report.html", "junit.xml", "old.manager.log", "KILLED")
	must(t, f.Close())

	save(t, dir, runOf(failed("again"), failed("taken"), failed("edited")))
	wantFiles(t, dir, "failures/again.yaml", "failures/edited-2.yaml", "failures/edited.yaml", "failures/taken-2.yaml", "failures/taken.yaml",
		"junit.xml", "logs/mine.log", "notes.txt", "report.html", "report.json")
	for _, name := range mine {
		wantEqual(t, read(t, dir, name), "mine")
	}
}

func TestReplayFilesSurviveTheirReplay(t *testing.T) {
	dir := save(t, t.TempDir(), runOf(failed("a"), failed("b")))
	kept := []string{"failures/a.yaml", "failures/b.yaml", "junit.xml", "report.html", "report.json"}
	save(t, dir, &result.Report{Error: "the API server did not start"})
	wantFiles(t, dir, kept...)
	save(t, dir, runOf(result.Scenario{Name: "a", Verdict: result.Pass, Source: filepath.Join(dir, "failures/a.yaml")}))
	wantFiles(t, dir, kept...)
	save(t, dir, runOf(result.Scenario{Name: "a", Verdict: result.Pass}))
	wantFiles(t, dir, kept[2:]...)
}

func TestOneRunAtATime(t *testing.T) {
	dir := t.TempDir()
	first, err := Open(dir)
	must(t, err)
	must(t, first.WriteFile("bench.txt", []byte("first")))
	_, err = Open(dir)
	wantContains(t, fmt.Sprint(err), dir, "another kubechurn")
	wantEqual(t, read(t, dir, "bench.txt"), "first")
	must(t, first.Close())
	must(t, first.Close())
	save(t, dir, runOf())
}

func TestOpenRefusesAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	put(t, file, "mine")
	_, err := Open(file)
	wantContains(t, fmt.Sprint(err), file, "not a directory")
}

func TestNothingIsWrittenOrRemovedOutside(t *testing.T) {
	parent := t.TempDir()
	dir, outside := filepath.Join(parent, "out"), filepath.Join(parent, "outside")
	save(t, outside, runOf())
	before := read(t, outside, reportJSON)
	put(t, filepath.Join(dir, indexName), strings.ReplaceAll(read(t, outside, indexName), "  ", "  ../outside/"))
	must(t, os.Symlink(outside, filepath.Join(dir, logsDir)))
	must(t, os.Symlink(filepath.Join(outside, reportJSON), filepath.Join(dir, reportJSON)))

	f, err := Open(dir)
	must(t, err)
	defer f.Close()
	s := leaking("../../outside/x")
	wantContains(t, fmt.Sprint(f.Add(&s, []byte("x"))), "logs/outside-x.manager.log")
	wantEqual(t, s.File, "failures/outside-x.yaml")
	for _, name := range []string{"../outside/x", filepath.Join(outside, "x"), "logs/x", indexName, ""} {
		if f.WriteFile(name, nil) == nil {
			t.Errorf("wrote %q", name)
		}
	}
	must(t, f.Finish(runOf(s)))
	wantFiles(t, outside, "junit.xml", "report.html", "report.json")
	wantEqual(t, read(t, outside, reportJSON), before)
}

func TestOneFailingFileDoesNotStopTheOthers(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, reportJSON, "mine"), "")
	f, err := Open(dir)
	must(t, err)
	defer f.Close()
	wantContains(t, fmt.Sprint(f.Finish(runOf())), "write "+filepath.Join(dir, reportJSON))
	wantFiles(t, dir, "junit.xml", unfinishedMark, "report.html", "report.json/mine")
	wantContains(t, read(t, dir, junitXML), `errors="1"`, "writing the report")
}

// The kernel refuses a write past RLIMIT_FSIZE as it does one on a full disk. The limit is a process's, so a child takes it.
func TestFullDisk(t *testing.T) {
	const variable = "KUBECHURN_TEST_FULL_DISK"
	if dir := os.Getenv(variable); dir != "" {
		fillDisk(t, dir)
		return
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFullDisk$")
	child.Env = append(os.Environ(), variable+"="+dir)
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	wantFiles(t, dir, "bench.txt", "failures/leak.yaml", "histories/leak.json.gz", "junit.xml",
		"passed/junit.xml", "passed/report.json", "report.json", "timed/bench-new.json", "timed/bench.json", "timed/bench.txt")
	wantEqual(t, read(t, dir, "bench.txt"), "whole")
	r, err := Merge([]string{dir}, dir)
	must(t, err)
	wantEqual(t, r.ExitCode(), 1)
	wantEqual(t, len(r.Scenarios[0].Logs), 0)

	wantContains(t, read(t, dir, "passed", junitXML), `errors="1"`, "report.html: file too large")
	r, err = Merge([]string{filepath.Join(dir, "passed")}, "")
	must(t, err)
	wantEqual(t, r.ExitCode(), 3)

	wantContains(t, read(t, dir, "timed", benchJSON), `"good"`)
	r, err = Merge([]string{filepath.Join(dir, "timed")}, "")
	must(t, err)
	wantContains(t, r.Bench.Error, "report.html: file too large")
}

func fillDisk(t *testing.T, dir string) {
	var original syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &original))
	limit := func(bytes uint64) {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: original.Max}))
	}
	defer limit(original.Cur)

	saveBench(t, filepath.Join(dir, "timed"), &result.Bench{Subject: "good"}, "")

	limit(0)
	_, err := Open(dir)
	wantEqual(t, fmt.Sprint(err), "output folder "+dir+": file too large")

	limit(4096)
	f, err := Open(dir)
	must(t, err)
	defer f.Close()
	refused := func(name string, err error) {
		wantEqual(t, fmt.Sprint(err), "write "+filepath.Join(dir, name)+": file too large")
	}
	must(t, f.WriteFile("bench.txt", []byte("whole")))
	refused("bench.txt", f.WriteFile("bench.txt", make([]byte, 5000)))
	s := leaking("leak")
	s.Output["manager"] = make([]byte, 1<<20)
	refused("logs/leak.manager.log", f.Add(&s, []byte("name: leak\n")))
	refused("report.html", f.Finish(runOf(s)))

	passed, err := Open(filepath.Join(dir, "passed"))
	must(t, err)
	defer passed.Close()
	refused("passed/report.html", passed.Finish(runOf(result.Scenario{Name: "a", Verdict: result.Pass})))

	timed, err := Open(filepath.Join(dir, "timed"))
	must(t, err)
	defer timed.Close()
	_, err = timed.FinishBench(&result.Bench{Version: 1, Results: []result.Latency{}}, nil, "")
	refused("timed/report.html", err)
}
