package waiver_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/waiver"
)

var crash = result.Finding{ID: "crash-81c0de", Check: "crash", Scenarios: []string{"a", "b"}, Identity: result.Identity{Frame: "main.f"}}

const (
	entry = "{finding: crash-81c0de, scenarios: [a, b], reason: known}"
	line  = "- " + entry + "  # main.f\n"
)

func TestAddingAWaiverKeepsEveryByteOfTheFile(t *testing.T) {
	// In each text, what is added stands between « and », and what goes between ‹ and ›.
	for name, text := range map[string]string{
		"no list":              "# mine\nversion:   1\n\ntenant:\n    join: {}   # why\n«waive:\n  " + line + "»# the end\n",
		"no final line break":  "version: 1«\nwaive:\n  " + line + "»",
		"a block scalar last":  "a: |\n  text\n\n  # no comment\n«waive:\n  " + line + "»",
		"an end marker":        "---\nversion: 1\n«waive:\n  " + line + "»...\n",
		"an empty key":         "waive: # none\n«  " + line + "»version: 1\n",
		"an empty list":        "waive:‹ []›\n«  " + line + "»version: 1\n",
		"a list at the margin": "waive:\n- check: fd-leak\n  # é\n  reason: >\n    long\n«" + line + "»\n# next\nversion: 1\n",
		"a list in brackets":   "waive: [{check: fd-leak, reason: 'é, ]'}«, " + entry + "»] # x\n",
		"a trailing comma":     "waive: [\n  {check: fd-leak, reason: r}«, " + entry + "»,  # x\n]\n",
		"a new scenario":       "waive:\n  - {reason: é, finding: crash-81c0de, scenarios: [x, b«, a»]}  # mine\n",
		"scenarios on lines":   "waive:\n  - finding: crash-81c0de\n    scenarios:\n      - x # mine\n«      - a\n      - b\n»    reason: r\n",
		"nothing new":          "waive:\n  - {finding: crash-81c0de, scenarios: [b, a], reason: r}\n",
		"waived everywhere":    "waive:\n  - {finding: crash-81c0de, reason: r}\n",
		"a narrower waiver":    "waive:\n  - {finding: crash-81c0de, scenarios: [x], match: y, reason: r}\n«  " + line + "»",
		"one scenario":         "waive:\n  - {finding: crash-81c0de, scenarios: x, reason: r}\n«  " + line + "»",
		"a shared list":        "waive:\n  - {finding: crash-81c0de, scenarios: &s [x], reason: r}\n  - {check: fd-leak, scenarios: *s, reason: r}\n«  " + line + "»",
		"an alias":             "waive:\n  - {check: fd-leak, scenarios: &s [x], reason: r}\n  - {finding: crash-81c0de, scenarios: *s, reason: r}\n«  " + line + "»",
		"subject.json":         "{\n  \"version\": 1«, \"waive\": [{\"finding\":\"crash-81c0de\",\"scenarios\":[\"a\",\"b\"],\"reason\":\"known\"}]»\n}\n",
		"empty.json":           "{\"waive\": [«{\"finding\":\"crash-81c0de\",\"scenarios\":[\"a\",\"b\"],\"reason\":\"known\"}»]}",
	} {
		before, after := without(text, "«", "»"), without(text, "‹", "›")
		for saved, save := range waysToSave {
			if saved == "CRLF" && !strings.Contains(before, "\n") {
				continue
			}
			edited, _, err := waiver.Add(name, []byte(save(before)), []result.Finding{crash}, "known")
			if err != nil || string(edited) != save(after) {
				t.Errorf("%s, as %s: got %v and\n%s\nwant\n%s", name, saved, err, edited, after)
			}
		}
	}
}

var waysToSave = map[string]func(string) string{
	"UTF-8": func(text string) string { return text },
	"CRLF":  func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-16": func(text string) string {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return wide
	},
}

// without leaves out what stands between two marks, and then the other marks.
func without(text, from, to string) string {
	if start, rest, found := strings.Cut(text, from); found {
		_, end, _ := strings.Cut(rest, to)
		text = start + end
	}
	return strings.NewReplacer("«", "", "»", "", "‹", "", "›", "").Replace(text)
}

func TestNamesAndReasonsStayText(t *testing.T) {
	odd := result.Finding{ID: crash.ID, Scenarios: []string{"no", "1e3", strings.Repeat("long-", 40)}, Identity: result.Identity{Frame: "a\nwaive: []"}}
	edited, changes, err := waiver.Add("s.yaml", []byte("version: 1\n"), []result.Finding{odd}, "see #12, {later}:\nsoon")
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(changes).To(ConsistOf(HaveField("IsNew", true)))
	g.Expect(string(edited)).To(Equal("version: 1\nwaive:\n  - {finding: crash-81c0de, scenarios: [\"no\", \"1e3\", " + odd.Scenarios[2] +
		`], reason: "see #12, {later}:\nsoon"}  # a waive: []` + "\n"))
}

func TestAFileThatCannotBeAddedToIsRefusedWithTheLineToPaste(t *testing.T) {
	g := NewWithT(t)
	_, _, err := waiver.Add("s.yaml", []byte("x: &all [{check: crash, reason: r}]\nwaive: *all\n"), []result.Finding{crash}, "known")
	g.Expect(err).To(MatchError(And(HavePrefix("s.yaml: "), HaveSuffix("- "+entry))))
	_, _, err = waiver.Add("s.yaml", []byte("a: 1\nb: [\n"), []result.Finding{crash}, "known")
	g.Expect(err).To(MatchError(And(HavePrefix("s.yaml: "), ContainSubstring("line 2"))))
}
