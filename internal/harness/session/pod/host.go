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

// MoveToHost adapts a start to a process that runs on the host, where nothing can be mounted. It rewrites the paths in
// arguments and variables to where the volumes really are. Volumes under /tmp are linked into TMPDIR, which is where
// controller-runtime looks for its certificate.
func (s *Start) MoveToHost() error {
	mounts := slices.SortedFunc(slices.Values(s.Mounts), func(a, b child.Mount) int { return len(b.Target) - len(a.Target) })
	move := mover(mounts)
	// A path in the subject file is not rewritten if it also exists on the host.
	s.moveOwn = mover(slices.DeleteFunc(slices.Clone(mounts), func(m child.Mount) bool {
		_, err := os.Stat(m.Target)
		return err == nil
	}))
	temp := mounts[slices.IndexFunc(mounts, func(m child.Mount) bool { return m.Target == "/tmp" })].Source
	for i, arg := range s.Args {
		s.Args[i] = move(arg)
	}
	for name, value := range s.Env {
		s.Env[name] = move(value)
	}
	// With these variables set, a client would look for a mounted token and ignore KUBECONFIG.
	for name := range s.apiVariables {
		delete(s.Env, name)
	}
	s.Env["TMPDIR"] = cmp.Or(s.Env["TMPDIR"], temp)
	for _, m := range slices.Backward(mounts) {
		if below, isInTemp := strings.CutPrefix(m.Target, "/tmp/"); isInTemp {
			link := filepath.Join(temp, below)
			if err := cmp.Or(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(m.Source, link)); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return nil
}

// mover returns a function that replaces each mount's target by its source in a text. The first mount that matches
// wins.
func mover(mounts []child.Mount) func(string) string {
	if len(mounts) == 0 {
		return func(text string) string { return text }
	}
	var targets []string
	sources := map[string]string{}
	for _, m := range mounts {
		targets, sources[m.Target] = append(targets, regexp.QuoteMeta(m.Target)), m.Source
	}
	mention := regexp.MustCompile(`(^|[=,\s])(` + strings.Join(targets, "|") + `)($|[/,\s])`)
	return func(text string) string {
		return mention.ReplaceAllStringFunc(text, func(found string) string {
			parts := mention.FindStringSubmatch(found)
			return parts[1] + sources[parts[2]] + parts[3]
		})
	}
}
