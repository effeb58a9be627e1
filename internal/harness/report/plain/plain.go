// Package plain makes names, messages and logs safe to print. A subject or a file may fill them with anything.
package plain

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out line breaks, control and direction characters and invalid UTF-8 as Go escapes.
// It also defuses the markers by which CI runners take commands from a job's output.
func Line(s string) string {
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case r == '\t':
			b.WriteString("    ")
		case unicode.IsGraphic(r), r == '\u200c', r == '\u200d': // Some scripts need the two joiners.
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		s = s[size:]
	}
	return defuse(b.String())
}

// defuse escapes the markers of CI commands. GitHub obeys "::" after any indentation and "##[" anywhere, and Azure
// Pipelines obeys "##vso[".
func defuse(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	line = strings.ReplaceAll(line, "##[", `##\[`)
	return strings.ReplaceAll(line, "##vso[", `##vso\[`)
}

// Lines splits s at its line breaks and applies Line to each part.
func Lines(s string) []string {
	lines := strings.Split(strings.TrimRight(s, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = Line(strings.TrimSuffix(line, "\r"))
	}
	return lines
}

// Text is Line for text that may have several lines.
func Text(s string) string { return strings.Join(Lines(s), "\n") }

// Cut shortens s to at most n characters, the last of which is then an ellipsis.
func Cut(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:max(n-1, 0)]) + "…"
}

// Seconds formats a duration to the precision at which people read it: 40ms, 1.8s, 2m05s.
func Seconds(s float64) string {
	switch {
	case s <= 0:
		return "0s"
	case s < 0.9995:
		return fmt.Sprintf("%.0fms", s*1000)
	case s < 59.95:
		return fmt.Sprintf("%.1fs", s)
	}
	whole := int(s + 0.5)
	return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
}

// Count puts a number before the form of a noun that fits it.
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}
