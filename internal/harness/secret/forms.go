package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// shortestLine is the length from which one line of a value is masked by itself. It spares the brackets of a JSON
	// document.
	shortestLine = 4
	// shortestWithinWords is the length from which a value is masked inside a word too. A shorter one is in most words by
	// chance, and masking it there would both garble the text and show which letter it is.
	shortestWithinWords = 3
	// shortestEncoded keeps a fragment of base64 or hexadecimal from matching by chance.
	shortestEncoded = 8
)

// form is one text that would reveal a secret. Encoders differ in which characters they escape, and how, so each
// character may have any of its spellings.
type form struct {
	characters [][]string
	// canStart has the first bytes of the first character's spellings.
	canStart [256]bool
}

func formsOf(value string) (forms []*form) {
	texts := []string{value, base64.StdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value))}
	texts = append(texts, slices.DeleteFunc(encodings([]byte(value)), func(text string) bool { return len(text) < shortestEncoded })...)
	// A log is masked a line at a time.
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			texts = append(texts, line)
		}
	}
	slices.Sort(texts)
	known := map[string][]string{}
	for _, text := range slices.Compact(texts) {
		f := &form{}
		for _, character := range strings.Split(text, "") {
			if known[character] == nil {
				known[character] = spellings(character)
			}
			f.characters = append(f.characters, known[character])
		}
		for _, spelling := range f.characters[0] {
			f.canStart[spelling[0]] = true
		}
		forms = append(forms, f)
	}
	return forms
}

// encodings returns a value as programs print bytes.
func encodings(value []byte) []string {
	signed := make([]string, len(value))
	for i, b := range value {
		signed[i] = fmt.Sprint(int8(b))
	}
	texts := []string{
		hex.EncodeToString(value), fmt.Sprintf("%X", value),
		fmt.Sprintf("% x", value),                    // a Buffer in Node.js
		strings.Trim(fmt.Sprintf("%d", value), "[]"), // a []byte in Go
		strings.Join(signed, ", "),                   // Arrays.toString in Java
	}
	// Within longer base64, such as "user:password" in a header, the value may start at any of three offsets. The
	// characters at its ends also depend on its neighbours, and are left out.
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		for offset := range 3 {
			shifted := append(make([]byte, offset), value...)
			texts = append(texts, encoding.EncodeToString(shifted)[(offset*8+5)/6:len(shifted)*8/6])
		}
	}
	return texts
}

var shortEscapes = map[rune][]string{
	'\a': {`\a`}, '\b': {`\b`}, '\f': {`\f`}, '\n': {`\n`}, '\r': {`\r`}, '\t': {`\t`}, '\v': {`\v`}, ' ': {"+"},
	'&': {"&amp;"}, '<': {"&lt;"}, '>': {"&gt;"}, '"': {"&quot;"}, '\'': {"&apos;", "''"},
}

// spellings returns a character as itself, and as string literals, JSON, URLs and HTML escape it, once or twice over.
func spellings(character string) []string {
	r, _ := utf8.DecodeRuneInString(character)
	if r < utf8.RuneSelf && isInWord(r) {
		return []string{character}
	}
	all := append([]string{character, fmt.Sprintf("&#%d;", r)}, shortEscapes[r]...)
	if r < utf8.RuneSelf {
		all = append(all, `\`+character)
	}
	for _, digits := range []string{"x", "X"} {
		all = append(all,
			escapeEach(`\x%02`+digits, []byte(character)), escapeEach(`%%%02`+digits, []byte(character)),
			escapeEach(`\u%04`+digits, utf16.Encode([]rune{r})),
			fmt.Sprintf(`\x%02`+digits, r), fmt.Sprintf(`\U%08`+digits, r), fmt.Sprintf(`\u{%`+digits+`}`, r), fmt.Sprintf("&#x%"+digits+";", r))
	}
	again := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%25")
	for _, once := range slices.Clone(all) {
		all = append(all, again.Replace(once))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func escapeEach[T byte | uint16](format string, units []T) (escaped string) {
	for _, unit := range units {
		escaped += fmt.Sprintf(format, unit)
	}
	return escaped
}

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// endOfMatch returns where the longest spelling of the form that starts at start ends, or start if there is none.
func (f *form) endOfMatch(text string, start int) int {
	if !f.canStart[text[start]] {
		return start
	}
	// A backslash or a percent sign may be itself or begin an escape, so several readings are followed at once.
	ends, next := append(make([]int, 0, 8), start), make([]int, 0, 8)
	for _, spellings := range f.characters {
		for _, end := range ends {
			for _, spelling := range spellings {
				if after := end + len(spelling); strings.HasPrefix(text[end:], spelling) && !slices.Contains(next, after) {
					next = append(next, after)
				}
			}
		}
		if len(next) == 0 {
			return start
		}
		ends, next = next, ends[:0]
	}
	end := slices.Max(ends)
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	if len(f.characters) < shortestWithinWords && (isInWord(before) || isInWord(after)) {
		return start
	}
	return end
}
