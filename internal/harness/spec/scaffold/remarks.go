package scaffold

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// remarks are comments for the subject file, which tell the user how it came about. Each starts with one of the labels.
type remarks []string

const (
	guessedLabel = "Guessed: "
	leftOutLabel = "Left out: "
	todoLabel    = "TODO: "
	// buildLabel is written by the template.
	buildLabel = "Build it with: "
)

func (r *remarks) guessed(format string, args ...any) { r.add(guessedLabel, format, args...) }
func (r *remarks) leftOut(format string, args ...any) { r.add(leftOutLabel, format, args...) }
func (r *remarks) todo(format string, args ...any)    { r.add(todoLabel, format, args...) }

func (r *remarks) add(label, format string, args ...any) {
	*r = append(*r, label+oneLine(fmt.Sprintf(format, args...)))
}

// oneLine keeps a name or an error from ending the comment that holds it.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
}

// Remarks returns what a subject file's comments say was guessed or left out, how to build its programs, and what is
// needed to run them. Each remark is given once. The TODO lines under tenant are in every new file, and are not among them.
func Remarks(path string) (all []string, err error) {
	data, err := yamlfile.ReadFile(path, yamlfile.MaxFileSize)
	top, _, _ := strings.Cut(string(data), "\ntenant:")
	for _, label := range []string{guessedLabel, leftOutLabel, buildLabel, todoLabel} {
		for line := range strings.Lines(top) {
			if text, has := strings.CutPrefix(strings.TrimSpace(line), "# "+label); has && !slices.Contains(all, label+text) {
				all = append(all, label+text)
			}
		}
	}
	return all, err
}
