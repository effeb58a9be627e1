// Package supervise runs a command in a second copy of the executable, the worker, and learns how that ended.
//
// A Go program cannot do this for itself: after a fatal error of the runtime, or a panic in a goroutine that it does not
// own, none of its code runs again, and it exits with status 2. The worker shares the supervisor's terminal and process
// group, and ends when the supervisor does.
package supervise

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

const (
	// workerName, as the name that the executable is run by, makes it a worker.
	workerName = "kubechurn-worker"
	// crashStatus is the Go runtime's. A worker whose command ends with that status exits with ownCrashStatus.
	crashStatus    = 2
	ownCrashStatus = 102
	// orphanPatience bounds the wait for the processes of a worker that has died.
	orphanPatience = 30 * time.Second
)

// Crash is a panic or a fatal error in the worker.
type Crash struct {
	// Output is all that the runtime printed, and Headline the line of it that says what happened.
	Headline, Output string
}

func (c *Crash) Error() string { return c.Headline }

// Run starts a worker and returns its command's exit status. If it did not get that far, Run waits for the processes
// that it started, and returns a *Crash or another error.
//
// The first interrupt is passed on to the worker. The second ends both processes at once.
func Run(args []string) (status int, err error) {
	interrupts, quits := notifyOfInterrupts(), make(chan os.Signal, 1)
	signal.Notify(quits, syscall.SIGQUIT)
	adoptOrphans()
	var runtimeOutput bytes.Buffer
	worker, link, err := start(args, &runtimeOutput)
	if err != nil {
		return 0, fmt.Errorf("start the worker process: %w", err)
	}
	defer link.Close()
	go func() {
		first := <-interrupts
		signal.Stop(interrupts)
		_ = worker.Process.Signal(first)
	}()
	go func() { _ = worker.Process.Signal(<-quits) }()

	// The link ends with the worker.
	secrets := readSecrets(link)
	if err := worker.Wait(); worker.ProcessState == nil {
		return 0, err
	}
	end := worker.ProcessState.Sys().(syscall.WaitStatus)
	if end.Exited() && end.ExitStatus() != crashStatus {
		_, _ = os.Stderr.WriteString(secrets.Mask(runtimeOutput.String()))
		if end.ExitStatus() == ownCrashStatus {
			return crashStatus, nil
		}
		return end.ExitStatus(), nil
	}
	if end.Signal() == syscall.SIGPIPE {
		// Its reader has gone, as in "kubechurn list | head". This is the status that a shell would show.
		return 128 + int(syscall.SIGPIPE), nil
	}
	awaitOrphans()
	if runtimeOutput.Len() == 0 {
		return 0, fmt.Errorf("the worker process ended with %v", worker.ProcessState)
	}
	return 0, newCrash(runtimeOutput.String(), secrets)
}

// start gives the worker two descriptors: its end of the link, and the real standard error. They keep their numbers,
// which are passed as arguments, so as not to displace one that the user has opened, as for --subject /dev/fd/3.
func start(args []string, runtimeOutput io.Writer) (worker *exec.Cmd, link *os.File, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	stderr, err := syscall.Dup(syscall.Stderr)
	if err != nil {
		return nil, nil, err
	}
	defer syscall.Close(stderr)
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	defer syscall.Close(ends[1])
	syscall.CloseOnExec(ends[0])
	link = os.NewFile(uintptr(ends[0]), "worker")
	worker = &exec.Cmd{
		Path: self, Args: append([]string{workerName, strconv.Itoa(ends[1]), strconv.Itoa(stderr)}, args...),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: runtimeOutput,
	}
	if err := worker.Start(); err != nil {
		return nil, nil, errors.Join(err, link.Close())
	}
	return worker, link, nil
}

func readSecrets(link io.Reader) *secret.Set {
	secrets, lines := &secret.Set{}, bufio.NewReader(link)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return secrets
		}
		value, _ := strconv.Unquote(strings.TrimSpace(line))
		secrets.Add(value)
	}
}

func newCrash(output string, secrets *secret.Set) *Crash {
	output = secrets.Mask(strings.TrimSpace(output)) + "\n"
	headline, _, _ := strings.Cut(output, "\n")
	// The runtime may print details first.
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			headline = strings.TrimSpace(line)
			break
		}
	}
	return &Crash{Headline: headline, Output: output}
}

// awaitOrphans waits while the watchdogs of a dead worker end its servers and subjects.
func awaitOrphans() {
	none := make(chan struct{})
	go func() {
		defer close(none)
		for {
			if _, err := syscall.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
				return
			}
		}
	}()
	select {
	case <-none:
	case <-time.After(orphanPatience):
	}
}
