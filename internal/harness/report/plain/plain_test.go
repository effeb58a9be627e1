package plain

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		`naïve 日本語 "it's" C:\dir a::b`: `naïve 日本語 "it's" C:\dir a::b`,
		"\x1b[2J\x00\a\r\n":            `\x1b[2J\x00\a\r\n`,
		"\u009b\u202e\u2028\uffff":     `\u009b\u202e\u2028\uffff`,
		"bad \xff\xc3":                 `bad \xff\xc3`,
		"\t::error::x":                 `    \::error::x`,
		"see ##[group] ##vso[x]":       `see ##\[group] ##vso\[x]`,
	} {
		if got := Line(in); got != want {
			t.Errorf("Line(%q) = %s, want %s", in, got, want)
		}
	}
}

func FuzzTextIsInert(f *testing.F) {
	for _, seed := range []string{"a\r\n::warning::b\n", "\u00a0:::x", "###[[", "\x1b]0;title\a", "\xed\xa0\x80"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, in string) {
		for line := range strings.SplitSeq(Text(in), "\n") {
			isCommand := strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[")
			if isCommand || !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("%q came from %q", line, in)
			}
		}
	})
}

func TestSeconds(t *testing.T) {
	for in, want := range map[float64]string{0: "0s", 0.04: "40ms", 0.9999: "1.0s", 1.84: "1.8s", 59.99: "1m00s", 125: "2m05s"} {
		if got := Seconds(in); got != want {
			t.Errorf("Seconds(%v) = %s, want %s", in, got, want)
		}
	}
}
