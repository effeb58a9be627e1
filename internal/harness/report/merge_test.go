package report

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func shard(index, count int, scenarios ...result.Scenario) *result.Report {
	r := runOf(scenarios...)
	r.Shard, r.Seconds, r.Notes = &result.Shard{Index: index, Count: count, Selection: "abc"}, float64(index), []string{"cluster admin"}
	return r
}

func TestMergeShards(t *testing.T) {
	for _, where := range []string{"merged out", "1", "."} {
		t.Run("into "+where, func(t *testing.T) {
			base := t.TempDir()
			first, second, third := shard(1, 3, leaking("same")), shard(2, 3, leaking("same"), passing("other")), shard(3, 3)
			second.Scenarios[0].Output["manager"] = []byte("second")
			third.Error, third.Notes = "interrupted", append(third.Notes, "a waiver was not needed")
			second.SubjectFile = "ci/kubechurn.yaml"
			inputs := []string{
				save(t, filepath.Join(base, "3"), third),
				filepath.Join(save(t, filepath.Join(base, "2"), second), reportJSON),
				save(t, filepath.Join(base, "1"), first),
			}
			out := filepath.Join(base, where)
			r, err := Merge(inputs, out)
			must(t, err)

			wantEqual(t, fmt.Sprintf("%v %v %q %q", r.Shard, r.Seconds, r.Error, r.Notes),
				`<nil> 3 "shard 3/3: interrupted" ["cluster admin" "shard 3/3: a waiver was not needed"]`)
			wantEqual(t, len(r.Scenarios), 3)
			wantEqual(t, read(t, out, r.Scenarios[0].Logs["manager"]), "starting\nlog of same\n")
			wantEqual(t, read(t, out, r.Scenarios[1].Logs["manager"]), "second")
			wantEqual(t, read(t, out, r.Scenarios[0].File)+read(t, out, r.Scenarios[1].File), "name: same\nname: same\n")
			wantContains(t, r.Scenarios[1].Replay, filepath.Join(out, "failures/same-2.yaml"))
			wantEqual(t, strings.Count(read(t, out, reportHTML), `aria-label="Timeline"`), 3)
			wantContains(t, read(t, out, reportJSON), `"other"`, `"subjectFile": "ci/kubechurn.yaml"`)
			wantEqual(t, read(t, base, "2", "logs/same.manager.log"), "second")
		})
	}
}

func TestRepoint(t *testing.T) {
	wantEqual(t, withMergedPath(`kubechurn run 'it'\''s out/failures/a.yaml' --http1`, "failures/a.yaml", "all of it/a.yaml"),
		`kubechurn run 'all of it/a.yaml' --http1`)
	wantEqual(t, withMergedPath("kubechurn run out/failures/a.yaml", "failures/a.yaml", "all/a.yaml"), "kubechurn run all/a.yaml")
}

func TestRedrawInPlace(t *testing.T) {
	dir := save(t, t.TempDir(), mixedRun())
	html, files := read(t, dir, reportHTML), filesIn(t, dir)
	later := strings.Replace(read(t, dir, reportJSON), "{", `{"addedLater": true,`, 1)
	put(t, filepath.Join(dir, reportJSON), later)
	for _, out := range []string{dir, "", dir + "/logs/.."} {
		must(t, os.Remove(filepath.Join(dir, reportHTML)))
		_, err := Merge([]string{dir}, out)
		must(t, err)
		wantFiles(t, dir, files...)
		wantEqual(t, read(t, dir, reportHTML) == html, true)
		wantEqual(t, read(t, dir, reportJSON), later)
	}
}

func TestMergeDrawsWhatIsLeftOfARun(t *testing.T) {
	dir, out := save(t, t.TempDir(), runOf(leaking("leak"))), t.TempDir()
	must(t, os.RemoveAll(filepath.Join(dir, logsDir)))
	put(t, filepath.Join(dir, "histories/leak.json.gz"), "not an archive")
	put(t, filepath.Join(dir, reportJSON), "\xef\xbb\xbf"+read(t, dir, reportJSON))
	r, err := Merge([]string{dir}, out)
	must(t, err)
	wantEqual(t, len(r.Scenarios[0].Logs), 0)
	wantContains(t, read(t, out, reportHTML), "names 1 file that is missing", "the history cannot be read", "still watches team-a")
}

// wantRefusal also checks that the folder to write to is left as it was.
func wantRefusal(t *testing.T, inputs []string, want string) {
	t.Helper()
	out := save(t, t.TempDir(), runOf(failed("earlier")))
	_, err := Merge(inputs, out)
	if !errors.Is(err, ErrInput) {
		t.Errorf("not an ErrInput: %v", err)
	}
	wantContains(t, fmt.Sprint(err), want)
	wantFiles(t, out, "failures/earlier.yaml", "junit.xml.earlier", unfinishedMark, "report.html.earlier", "report.json.earlier")
}

func TestMergeRefusesWhatIsNotOneWholeRun(t *testing.T) {
	otherSubject, otherSelection := shard(2, 2), shard(2, 2)
	otherSubject.Subject, otherSelection.Shard.Selection = "other", "xyz"
	for want, reports := range map[string][]*result.Report{
		"no report to read":            nil,
		"shard 2/3 is missing":         {shard(1, 3), shard(3, 3)},
		"shards 1/3, 3/3 are missing":  {shard(2, 3)},
		"and 999999989 more":           {shard(1, 1e9)},
		"shard 1/2 is repeated":        {shard(1, 2), shard(2, 2), shard(1, 2)},
		"is one of 3 shards":           {shard(1, 2), shard(2, 3)},
		"there is no shard 3/2":        {shard(1, 2), shard(3, 2)},
		`tested the subject "other"`:   {shard(1, 2), otherSubject},
		"shards of different selectio": {shard(1, 2), otherSelection},
		"is not a shard":               {runOf(), shard(1, 1)},
	} {
		var inputs []string
		for _, r := range reports {
			inputs = append(inputs, save(t, t.TempDir(), r))
		}
		wantRefusal(t, inputs, want)
	}
	wantRefusal(t, []string{t.TempDir()}, "holds neither report.json nor bench.json")
	wantRefusal(t, []string{filepath.Join(t.TempDir(), "absent")}, "absent: no such file")
	wantRefusal(t, []string{"testdata/v1/bench", "testdata/v1/run"}, "a benchmark cannot be merged")
}

func TestMergeRefusesBadFiles(t *testing.T) {
	scenario := func(fields string) string { return "{\"version\": 1,\n\"scenarios\": [\n{" + fields + "}]}" }
	outside := filepath.Join(t.TempDir(), "private")
	put(t, outside, "private")
	for text, want := range map[string]string{
		"":                                     ":1: unexpected end of JSON",
		"{\n\"version\": 1,\n}":                ":3: invalid character '}'",
		"[]":                                   ":1: not written by kubechurn",
		`{"scenarios": []}`:                    `:1: not written by kubechurn: it has no "version"`,
		`{"version": 1}`:                       `:1: not written by kubechurn: it has no "scenarios"`,
		"{\"scenarios\": 7,\n\"version\": 2}":  ":2: version 2 is newer",
		scenario(`"seconds": "x"`):             ":3: scenarios.",
		scenario(`"name":"a", "verdict":"ok"`): `:3: scenario "a" has the verdict "ok"`,
		scenario(`"verdict":"fail", "file":"../private"`):            `:3: "../private" leads outside`,
		scenario(`"verdict":"fail", "history":"` + outside + `"`):    `:3: "` + outside + `" leads outside`,
		scenario(`"verdict":"fail", "logs":{"p":"link"}`):            `:3: "link" is not a readable file inside`,
		scenario(`"verdict":"fail", "logs":{"p":"linkdir/private"}`): `:3: "linkdir/private" is not a readable file inside`,
	} {
		dir := t.TempDir()
		must(t, os.Symlink(outside, filepath.Join(dir, "link")))
		must(t, os.Symlink(filepath.Dir(outside), filepath.Join(dir, "linkdir")))
		put(t, filepath.Join(dir, reportJSON), text)
		wantRefusal(t, []string{dir}, filepath.Join(dir, reportJSON)+want)
	}
}

// The files in testdata/v1 are frozen: every later release has to read them.
func TestVersion1Run(t *testing.T) {
	out := t.TempDir()
	r, err := Merge([]string{"testdata/v1/run"}, out)
	must(t, err)
	wantEqual(t, r.ExitCode(), 1)
	wantContains(t, Describe(r.Scenarios[1]), "FAIL readd-after-leave (12.1s)  scenarios/readd-after-leave.yaml:9", "Likely cause")
	wantContains(t, read(t, out, reportHTML), "3 leaked", "103 → 175", "outage (status 500)", "5 hits", "log of readd-after-leave")
	wantLacks(t, read(t, out, reportHTML), "missing", "cannot be read")

	wantEveryFieldKnown(t, []byte(read(t, "testdata/v1/run", reportJSON)), &result.Report{})
	unzipped, err := gzip.NewReader(strings.NewReader(read(t, "testdata/v1/run/histories/readd-during-outage.json.gz")))
	must(t, err)
	var text bytes.Buffer
	_, err = text.ReadFrom(unzipped)
	must(t, err)
	wantEveryFieldKnown(t, text.Bytes(), &history.History{})
}

func TestVersion1Bench(t *testing.T) {
	wantEveryFieldKnown(t, []byte(read(t, "testdata/v1/bench", benchJSON)), &result.Bench{})
	for _, input := range []string{"testdata/v1/bench", "testdata/v1/bench/bench.json"} {
		out := t.TempDir()
		r, err := Merge([]string{input}, out)
		must(t, err)
		wantEqual(t, r.Scenarios == nil, true)
		wantFiles(t, out, "bench.json", "report.html")
		wantContains(t, read(t, out, reportHTML), "<h2>remove</h2>", "<h2>add</h2>", ">floor<", "1.49×", "<td>108</td>")
	}
}

func wantEveryFieldKnown(t *testing.T, data []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	must(t, decoder.Decode(into))
}
