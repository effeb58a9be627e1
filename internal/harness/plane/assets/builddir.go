package assets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
)

// A buildDir is the scratch folder in which a source downloads or builds its programs.
type buildDir struct {
	dir string
	out string // where the programs go
	tmp string // the tools' temporary folder, so that a killed tool leaves nothing elsewhere
	say func(format string, args ...any)
}

// newBuildDir creates the folder, after removing what a killed run may have left there.
func newBuildDir(dir string, say func(string, ...any)) (*buildDir, error) {
	w := &buildDir{dir: dir, out: filepath.Join(dir, "out"), tmp: filepath.Join(dir, "tmp"), say: say}
	return w, errors.Join(os.RemoveAll(dir), os.MkdirAll(w.out, 0o755), os.MkdirAll(w.tmp, 0o755))
}

// run runs a tool to its end, with env added to the environment, and returns the end of its output.
func (w *buildDir) run(ctx context.Context, env []string, command ...string) (string, error) {
	var output child.Tail
	env = append(append(os.Environ(), "TMPDIR="+w.tmp), env...)
	process, err := child.Start(child.Spec{Command: command, Env: env, Dir: w.dir, Output: &output})
	if err != nil {
		return "", err
	}
	defer process.Kill()
	heartbeat := time.NewTicker(30 * time.Second)
	defer heartbeat.Stop()
	for began := time.Now(); ; {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-heartbeat.C:
			w.say("  still working after %s", time.Since(began).Round(time.Second))
		case <-process.Done():
			if status := process.Status(); status != "exit status 0" {
				return output.String(), fmt.Errorf("%s ended with %s%s", filepath.Base(command[0]), status, output.Quote(8))
			}
			return output.String(), nil
		}
	}
}
