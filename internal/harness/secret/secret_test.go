package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAValueIsMaskedAsProgramsPrintIt(t *testing.T) {
	g := NewWithT(t)
	const value = "p&ss \"word\"\n{\nsecond line\n"
	var s Set
	s.Add("p&ss")
	s.Add(value)
	s.Add(" ")
	inJSON, _ := json.Marshal(value)
	for printed, want := range map[string]string{
		value: "[secret]", string(inJSON): `"[secret]"`, fmt.Sprintf("%q", value): `"[secret]"`, "?a=" + url.QueryEscape(value): "?a=[secret]",
		base64.StdEncoding.EncodeToString([]byte(value)): "[secret]", "got second line": "got [secret]", "{ other }": "{ other }",
	} {
		g.Expect(s.Mask(printed)).To(Equal(want))
	}
	masked := s.MaskError(fmt.Errorf("p&ss: %w", fs.ErrNotExist))
	g.Expect(masked).To(And(MatchError(fs.ErrNotExist), MatchError(HavePrefix("[secret]: "))))
}

// Each text is what the named function gives for the value.
func TestAValueIsMaskedAsOtherLanguagesEncodeIt(t *testing.T) {
	var s Set
	s.Add("Tr0ub/4dör+x")
	s.Add(`it's <a> "😀" 100%\~`)
	for by, printed := range map[string]string{
		"Python json.dumps":             `Tr0ub/4d\u00f6r+x`,
		"Python json.dumps, twice":      `Tr0ub/4d\\u00f6r+x`,
		"Python quote":                  `Tr0ub/4d%C3%B6r%2Bx`,
		"Python quote, twice":           `Tr0ub/4d%25C3%25B6r%252Bx`,
		"Python ascii":                  `Tr0ub/4d\xf6r+x`,
		"Python repr of bytes":          `Tr0ub/4d\xc3\xb6r+x`,
		"Python bytes.hex":              `54723075622f3464c3b6722b78`,
		"JavaScript encodeURI":          `Tr0ub/4d%C3%B6r+x`,
		"JavaScript Buffer":             `54 72 30 75 62 2f 34 64 c3 b6 72 2b 78`,
		"Java URLEncoder":               `Tr0ub%2F4d%C3%B6r%2Bx`,
		"Java Properties":               `Tr0ub/4d\u00F6r+x`,
		"Java Arrays.toString":          `84, 114, 48, 117, 98, 47, 52, 100, -61, -74, 114, 43, 120`,
		"Go %v of bytes":                `84 114 48 117 98 47 52 100 195 182 114 43 120`,
		"Python json.dumps of symbols":  `it's <a> \"\ud83d\ude00\" 100%\\~`,
		"Python repr":                   `it\'s <a> "😀" 100%\\~`,
		"Python html.escape":            `it&#x27;s &lt;a&gt; &quot;😀&quot; 100%\~`,
		"JavaScript JSON.stringify":     `it's <a> \"😀\" 100%\\~`,
		"JavaScript encodeURIComponent": `it's%20%3Ca%3E%20%22%F0%9F%98%80%22%20100%25%5C~`,
		"Java URLEncoder of symbols":    `it%27s+%3Ca%3E+%22%F0%9F%98%80%22+100%25%5C%7E`,
		"Java Gson":                     `it\u0027s \u003ca\u003e \"😀\" 100%\\~`,
		"Go %+q":                        `it's <a> \"\U0001f600\" 100%\\~`,
	} {
		if got := s.Mask("pw=" + printed + "."); got != "pw=[secret]." {
			t.Errorf("%s: %s", by, got)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		header := base64.StdEncoding.EncodeToString([]byte(user + "Tr0ub/4dör+x"))
		NewWithT(t).Expect(s.Mask(header)).To(MatchRegexp(`^.{3,6}\[secret\].{0,3}$`))
	}
}

func TestAVeryShortValueIsMaskedOnlyAsAWord(t *testing.T) {
	var s Set
	s.Add("e")
	s.Add("1")
	s.Add("sec")
	once := s.Mask("PW=e PIN=1: manager panicked within 1m30s, as in crash-1e01e1, for a second")
	g := NewWithT(t)
	g.Expect(once).To(Equal("PW=[secret] PIN=[secret]: manager panicked within 1m30s, as in crash-1e01e1, for a [secret]ond"))
	g.Expect(s.Mask(once)).To(Equal(once))
}

func TestOnlyTheValuesOfASecretAreItsSecrets(t *testing.T) {
	g := NewWithT(t)
	object := map[string]any{"kind": "Secret", "metadata": map[string]any{"name": "db"}, "stringData": []any{"tiger", map[string]any{"pin": int64(4711)}}}
	g.Expect(OfObject(object).Mask("db: tiger pin 4711")).To(Equal("db: [secret] pin [secret]"))
	object["kind"] = "ConfigMap"
	g.Expect(OfObject(object).Mask("tiger")).To(Equal("tiger"))
}
