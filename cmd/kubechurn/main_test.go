package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega/gbytes"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

const (
	// envReexec makes the test binary kubechurn. A subject inherits no variable, so its first argument says what it is.
	envReexec = "KUBECHURN_TEST_REEXEC"
	// patience bounds one command, on a badly overloaded machine.
	patience = 8 * time.Minute
)

func TestMain(m *testing.M) {
	switch command := append(os.Args, "")[1]; {
	case command == "specimen":
		os.Exit(specimen.Main(os.Args[2:]))
	case command == "controller" || os.Getenv(envReexec) != "":
		main()
	default:
		os.Exit(m.Run())
	}
}

// invocation is one run of kubechurn as a process of its own.
type invocation struct {
	*exec.Cmd
	t      *testing.T
	output *gbytes.Buffer
}

// command prepares kubechurn to run in dir. Its Env may be added to before start.
func command(t *testing.T, dir string, args ...string) *invocation {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	c := &invocation{Cmd: exec.CommandContext(ctx, testBinary(t), args...), t: t, output: gbytes.NewBuffer()}
	c.Dir, c.Stdout, c.Stderr = dir, c.output, c.output
	// Under GitHub Actions, the failures that tests provoke would annotate the real job.
	c.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GITHUB_") })
	c.Env = append(c.Env, envReexec+"=1", "GORACE=atexit_sleep_ms=0")
	return c
}

func (c *invocation) start() *invocation {
	c.t.Helper()
	if err := c.Start(); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// finish waits for the exit, and returns its status and all that was printed.
func (c *invocation) finish() (status int, output string) {
	c.t.Helper()
	err := c.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		c.t.Fatal(err)
	}
	return c.ProcessState.ExitCode(), string(c.output.Contents())
}

// runKubechurn runs kubechurn in dir, and returns its exit status and all that it printed.
func runKubechurn(t *testing.T, dir string, args ...string) (status int, output string) {
	t.Helper()
	return command(t, dir, args...).start().finish()
}

func testBinary(t *testing.T) string {
	t.Helper()
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// specimenSubject writes dir/subject.yaml for a variant of the specimen, and returns its path.
func specimenSubject(t *testing.T, dir, variant string) string {
	t.Helper()
	path, err := specimen.WriteSubject(dir, specimen.Usual)
	if err != nil {
		t.Fatal(err)
	}
	words := `["` + testBinary(t) + `", specimen, --variant=` + variant + `,`
	putFile(t, path, strings.Replace(fileText(t, path), "[specimen,", words, 1))
	return path
}

// savedReport reads report.json in a folder given to --out.
func savedReport(t *testing.T, out string) result.Report {
	t.Helper()
	var report result.Report
	if err := json.Unmarshal([]byte(fileText(t, filepath.Join(out, "report.json"))), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func putFile(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}
