package yamlfile

import (
	"fmt"
	"strings"
)

// Suggest ends a message about an unknown word: with the near miss if there is one, or else with the choices.
func Suggest(word string, choices []string) string {
	const maxListed = 48
	if near := Nearest(word, choices); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	if len(choices) == 0 || len(choices) > maxListed {
		return ""
	}
	return "; the choices are " + strings.Join(choices, ", ")
}

// Nearest returns the choice that word is most likely a slip for, or "" if none is close.
func Nearest(word string, choices []string) string {
	const longestWord = 256
	if len(word) > longestWord {
		return ""
	}
	best, fewest := "", min(len(word)/3+1, 3)+1
	for _, choice := range choices {
		if max(len(word)-len(choice), len(choice)-len(word)) >= fewest {
			continue
		}
		if edits := distance(strings.ToLower(word), strings.ToLower(choice)); edits < fewest && edits*2 < max(len(word), len(choice)) {
			best, fewest = choice, edits
		}
	}
	return best
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			substitution := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				substitution++
			}
			d[i][j] = min(d[i-1][j]+1, d[i][j-1]+1, substitution)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
