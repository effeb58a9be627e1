package child

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// watchdogName, as the name that an executable is run by, turns it into a watchdog.
const watchdogName = "kubechurn-watchdog"

// The lines that a watchdog writes to its caller.
const (
	reportStarted = watchdogName + " started "
	reportFailed  = watchdogName + " failed "
	reportExited  = watchdogName + " exited "
)

// request is what the caller sends to its watchdog.
type request struct {
	Path, Dir, Hide string
	Args, Env       []string
	Pod             *Pod
	TimerSlack      time.Duration
}

// Diverting in init rather than main lets this work inside any test binary. It also pins the watchdog to the main
// thread, to which the parent-death signal of its process is tied.
func init() {
	if len(os.Args) > 0 && filepath.Base(os.Args[0]) == watchdogName {
		watch(os.Stdout, os.Stderr, os.Args[1:])
		syscall.Exit(0) // os.Exit would linger for a second under the race detector
	}
}

func watch(link, output *os.File, extraArgs []string) {
	if info, err := link.Stat(); err != nil || info.Mode()&os.ModeSocket == 0 {
		return
	}
	var req request
	if gob.NewDecoder(link).Decode(&req) != nil {
		return
	}
	// SIGPIPE is caught so that a report to a dead caller does not end the watchdog before its work is done.
	shutdown := make(chan os.Signal, 1)
	signal.Notify(shutdown, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	pid, err := spawn(req, output, extraArgs)
	if err != nil {
		fmt.Fprintf(link, "\n%s%s\n", reportFailed, strings.ReplaceAll(err.Error(), "\n", "; "))
		return
	}
	fmt.Fprintf(link, "\n%s%d %d\n", reportStarted, os.Getpid(), pid)

	go func() {
		_, _ = io.Copy(io.Discard, link)
		shutdown <- syscall.SIGHUP
	}()
	go func() {
		<-shutdown
		for { // until none is left to fork another
			signalTree(os.Getpid(), pid, syscall.SIGKILL)
			time.Sleep(5 * time.Millisecond)
		}
	}()
	reapAll(pid, link)
	killStrays(pid)
}

func spawn(req request, output *os.File, extraArgs []string) (int, error) {
	attributes, err := becomeSubreaper()
	if err != nil {
		return 0, err
	}
	if req.Hide != "" {
		if err := hideDir(req.Hide); err != nil {
			return 0, cannotHide(req.Hide, err)
		}
	}
	if req.Pod != nil {
		if err := setUpPod(req.Pod); err != nil {
			return 0, err
		}
	}
	if req.TimerSlack > 0 {
		setTimerSlack(req.TimerSlack)
	}
	return syscall.ForkExec(req.Path, append(req.Args, extraArgs...), &syscall.ProcAttr{
		Dir: req.Dir, Env: req.Env, Sys: attributes,
		Files: []uintptr{os.Stdin.Fd(), output.Fd(), output.Fd()},
	})
}

// reapAll returns when the watchdog has no children left.
func reapAll(pid int, link io.Writer) {
	for {
		var status syscall.WaitStatus
		reaped, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case reaped != pid:
		case status.Signaled():
			fmt.Fprintf(link, "\n%ssignal: %v\n", reportExited, status.Signal())
			pid = 0 // the number is free for reuse
		default:
			fmt.Fprintf(link, "\n%sexit status %d\n", reportExited, status.ExitStatus())
			pid = 0
		}
	}
}

// signalTree signals each process under the watchdog once: to many programs a second SIGTERM means "abort".
func signalTree(watchdog, group int, sig syscall.Signal) {
	pids := descendants(watchdog)
	_ = syscall.Kill(-group, sig)
	for _, pid := range pids {
		if its, err := syscall.Getpgid(pid); err == nil && its != group {
			_ = syscall.Kill(pid, sig)
		}
	}
}
