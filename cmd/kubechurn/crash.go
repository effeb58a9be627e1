package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/supervise"
)

// runSupervised runs the command in a worker process, and returns its exit status. If the worker crashes, it
// prints one line and saves the stack in the folder out, which may be empty.
func runSupervised(args []string, out string) int {
	status, err := supervise.Run(args)
	if err == nil {
		return status
	}
	// The worker could not clean up. TempDir removes the folders of dead runs, so call it once for that effect.
	if _, remove, err := cluster.TempDir("crash"); err == nil {
		remove()
	}
	crash, isCrash := errors.AsType[*supervise.Crash](err)
	if !isCrash {
		return exitStatus(environmentError(err), os.Stderr)
	}
	fmt.Fprintln(os.Stderr, "kubechurn: internal error:", plain.Cut(plain.Line(crash.Headline), 300))
	text := describeBuild() + "\n\n" + crash.Output
	// The output folder comes first, because it is what a CI job keeps.
	for _, dir := range []string{out, os.TempDir()} {
		if path, err := saveCrash(dir, text); err == nil {
			fmt.Fprintf(os.Stderr, "This is a bug in kubechurn. Please report it, with the stack in %s\n", plain.Line(path))
			return exitInconclusive
		}
	}
	fmt.Fprintf(os.Stderr, "This is a bug in kubechurn. Please report it, with this stack, which could not be saved:\n%s\n", plain.Text(text))
	return exitInconclusive
}

func saveCrash(dir, text string) (path string, err error) {
	file, err := os.CreateTemp(dir, "kubechurn-crash-*.txt")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
