package scaffold

import (
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Marks lists the lines of a subject file that still ask, as Write's do, for something to be filled in.
func Marks(path string) (marks []string, err error) {
	data, err := yamlfile.ReadFile(path, yamlfile.MaxFileSize)
	if err != nil {
		return nil, err
	}
	text, err := yamlfile.Text(path, data)
	for i, line := range strings.Split(text, "\n") {
		if task, isMark := strings.CutPrefix(strings.TrimSpace(line), "# TODO: "); isMark {
			marks = append(marks, fmt.Sprintf("%s:%d: %s", path, i+1, task))
		}
	}
	return marks, err
}
