package launch

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
)

// program holds what is needed to start an instance, with the subject file's variables expanded.
type program struct {
	*Process
	command []string
	// args is nil if the subject file has none. The container's arguments are used then.
	args []string
	// env comes from the subject file. It wins over defaults, which win over the inherited variables.
	env, defaults map[string]string
}

// findProgram resolves a path against the subject's folder, and a bare name through PATH.
func findProgram(program, dir string) (string, error) {
	if strings.ContainsRune(program, filepath.Separator) && !filepath.IsAbs(program) {
		program = filepath.Join(dir, program)
	}
	return exec.LookPath(program)
}

// resolveStart returns the arguments and environment for one start. For a Pod it reads the container's afresh, and
// merges them with the subject file's.
func (p program) resolveStart() (start pod.Start, err error) {
	start.Env = map[string]string{}
	if p.Container != nil {
		if start, err = p.Container.Prepare(context.Background(), p.env); err == nil && p.sandbox == nil {
			err = start.MoveToHost()
		}
		if err != nil {
			return start, err
		}
	}
	maps.Copy(start.Env, p.env)
	own := slices.Concat(p.command[min(1, len(p.command)):], p.args)
	if p.Spec.Workload != nil {
		own = start.Adapt(own)
	}
	if p.args == nil {
		own = append(own, start.Args...)
	}
	start.Args = own
	return start, nil
}

func (p program) spawnFunction() (handle, error) {
	start, err := p.resolveStart()
	if err != nil {
		return nil, err
	}
	return p.InProcess.spawn(start.Args)
}

func (p program) spawnChild() (handle, error) {
	path, err := findProgram(p.command[0], p.options.Subject.Dir)
	if err != nil {
		return nil, err
	}
	start, err := p.resolveStart()
	if err != nil {
		return nil, err
	}
	if _, isGiven := start.Env["HOME"]; p.Container != nil && !isGiven {
		start.Env["HOME"] = start.Home
	}
	if p.options.TraceAncestors {
		start.Env["GODEBUG"] = strings.TrimSuffix(goruntime.TraceAncestors+","+start.Env["GODEBUG"], ",")
	}
	if p.detectsRaces {
		// The race detector would otherwise delay each exit by a second. The user's own setting comes later, and so
		// wins.
		start.Env["GORACE"] = strings.TrimSpace("atexit_sleep_ms=0 " + start.Env["GORACE"])
	}
	spec := child.Spec{Command: append([]string{path}, start.Args...), Env: inheritedEnv(), Dir: p.options.Subject.Dir, Output: p.log}
	for _, variables := range []map[string]string{p.defaults, start.Env} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			spec.Env = append(spec.Env, name+"="+variables[name])
		}
	}
	if p.sandbox == nil {
		spec.Hide = hostCredentials()
	} else if err := p.sandbox.addPod(&spec, start, slices.Concat(p.command[1:], p.args, slices.Collect(maps.Values(p.env)))); err != nil {
		return nil, err
	}
	return child.Start(spec)
}
