package report

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/story"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// awkward has what each format would take for markup or a command.
const awkward = "<b id=x>\"'&</title></svg>]]>\x1b[2J\x00\xff\u202e\r\n::warning::w\n  ::stop-commands::s ##[group]g %0A | ```\n```\n# h [l](x) ../../up"

func awkwardRun() *result.Report {
	s := newScript(true)
	s.resources = []string{awkward}
	// A violation finds its lane by name, and a saved history holds only valid UTF-8.
	namespace := strings.ToValidUTF8(awkward, "")
	s.outage(awkward, namespace)
	s.leave(namespace)
	for range 2 {
		s.after(5, history.Event{Sample: &history.Sample{Process: awkward, Goroutines: []history.Goroutines{{Count: 3}}}})
	}
	v := result.Violation{Check: awkward, Process: awkward, Namespace: awkward, Message: awkward, Evidence: []string{awkward}, LikelyCause: awkward,
		Finding: awkward, Requests: []string{awkward}, Log: []string{awkward}}
	failure := s.result(awkward, v, s.watchLeak(namespace))
	v.Waiver = awkward
	failure.Waived, failure.Description, failure.Reason, failure.Notes = []result.Violation{v}, awkward, awkward, []string{awkward}
	failure.NotChecked, failure.Output = map[string]string{awkward: awkward}, map[string][]byte{awkward: []byte(awkward)}
	return &result.Report{Subject: awkward, Error: awkward, Notes: []string{awkward}, Scenarios: []result.Scenario{
		failure, {Name: "::error::name", Verdict: result.Inconclusive, Reason: awkward}, {Name: awkward, Verdict: result.Skipped, Reason: awkward},
	}}
}

func wantPrintable(t *testing.T, text string) {
	t.Helper()
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }
	if i := strings.IndexFunc(text, unprintable); i >= 0 || !utf8.ValidString(text) {
		t.Errorf("not printable: %.80q", text[max(i, 0):])
	}
	wantContains(t, text, `\x1b[2J\x00\xff\u202e`)
}

func TestTextStaysTextOnTheTerminal(t *testing.T) {
	r := awkwardRun()
	var out strings.Builder
	c := NewConsole(&out, 0)
	c.Println(awkward)
	for _, s := range r.Scenarios {
		c.Finished(s)
		out.WriteString(Describe(s) + "\n")
	}
	c.Summary(r)
	must(t, Explain(&out, save(t, t.TempDir(), r), "", story.Filter{}))
	wantPrintable(t, out.String())
	wantEqual(t, regexp.MustCompile(`(?m)^\s*::.*|##\[.*`).FindString(out.String()), "")
}

func TestTextStaysTextInFiles(t *testing.T) {
	r := awkwardRun()
	dir := save(t, t.TempDir(), r)
	for _, name := range filesIn(t, dir) {
		wantEqual(t, regexp.MustCompile(`^((failures|logs|histories)/)?\w[\w.-]*$`).MatchString(name), true)
	}
	wantEqual(t, read(t, dir, r.Scenarios[0].Logs[awkward]), awkward)
	wantEqual(t, json.Valid([]byte(read(t, dir, reportJSON))), true)

	wantPrintable(t, read(t, dir, junitXML))
	suite := junitOf(t, r).Suite
	wantEqual(t, len(suite.Cases), 4)
	wantContains(t, suite.Cases[0].Name, `<b id=x>"'&</title></svg>]]>`)

	bench, err := benchHTML(&result.Bench{
		Subject: awkward, Notes: []string{awkward}, Costs: []result.Cost{{Of: awkward}}, Results: []result.Latency{{Metric: awkward, Of: awkward, P50Ms: 1}},
	})
	must(t, err)
	for _, html := range []string{read(t, dir, reportHTML), string(bench)} {
		wantPrintable(t, html)
		wantLacks(t, html, "<b id", `"'&`, "</svg>]]>")
		wantContains(t, html, "&lt;b id=x&gt;")
	}
}

func TestTextStaysTextOnGitHub(t *testing.T) {
	out, summary := onGitHub(t, "true", awkwardRun())
	wantPrintable(t, out)
	wantEqual(t, len(regexp.MustCompile(`(?m)^::error title=[^:,\n]*::.*$`).FindAllString(out, -1)), 4)
	wantEqual(t, strings.Count(out, "\n"), 4)
	wantContains(t, out, "%250A")

	wantPrintable(t, summary)
	withoutBlocks := regexp.MustCompile("(?ms)^````text$.*?^````$").ReplaceAllString(summary, "")
	wantLacks(t, regexp.MustCompile("`[^`|\n]+`").ReplaceAllString(withoutBlocks, ""), "<b", "[l]", "# h", "`")
}
