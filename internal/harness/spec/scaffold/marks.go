package scaffold

import (
	"errors"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// CheckMarks returns an error for each "# TODO:" line that is left in a subject file. Write puts those where the user
// must fill something in.
func CheckMarks(path string) error {
	data, err := yamlfile.ReadFile(path, yamlfile.MaxFileSize)
	if err != nil {
		return err
	}
	text, err := yamlfile.Text(path, data)
	for i, line := range strings.Split(text, "\n") {
		if task, isMark := strings.CutPrefix(strings.TrimSpace(line), "# "+todoLabel); isMark {
			err = errors.Join(err, yamlfile.Errorf(path, i+1, "do this and delete its TODO line: %s", task))
		}
	}
	return err
}
