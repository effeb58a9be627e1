package pod

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

// MoveToHost adapts a start to a process that has no mounts of its own. Arguments and variables are led to where the
// volumes really are, and TMPDIR holds those under /tmp, which is where controller-runtime looks for its certificate.
func (s *Start) MoveToHost() error {
	mounts := slices.SortedFunc(slices.Values(s.Mounts), func(a, b child.Mount) int { return len(b.Target) - len(a.Target) })
	var targets []string
	sources := map[string]string{}
	for _, m := range mounts {
		targets, sources[m.Target] = append(targets, regexp.QuoteMeta(m.Target)), m.Source
	}
	mention := regexp.MustCompile(`(^|[=,\s])(` + strings.Join(targets, "|") + `)($|[/,\s])`)
	move := func(text string) string {
		return mention.ReplaceAllStringFunc(text, func(found string) string {
			parts := mention.FindStringSubmatch(found)
			return parts[1] + sources[parts[2]] + parts[3]
		})
	}
	for i, arg := range s.Args {
		s.Args[i] = move(arg)
	}
	for name, value := range s.Env {
		s.Env[name] = move(value)
	}
	s.Env["TMPDIR"] = cmp.Or(s.Env["TMPDIR"], sources["/tmp"])
	for _, m := range slices.Backward(mounts) {
		if below, isInTemp := strings.CutPrefix(m.Target, "/tmp/"); isInTemp {
			link := filepath.Join(sources["/tmp"], below)
			if err := cmp.Or(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(m.Source, link)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}
