// Package child runs processes that cannot outlive their caller.
//
// Each process is started by a watchdog: a second copy of the running executable, which this package's init function
// diverts before main. The watchdog holds a socket to the caller and kills the process and its descendants when that
// socket closes, which the kernel also sees to when the caller is killed. On Linux it adopts orphans, so that neither
// setsid nor a double fork escapes it. Elsewhere it reaches the process group only.
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Spec describes a process.
type Spec struct {
	// Command is the program and its arguments. No shell reads it. A bare name is looked up in the caller's PATH, and a
	// relative path starts at Dir.
	Command []string
	// Env is the whole environment; nil means the caller's. Of duplicate names the last counts.
	Env []string
	// Dir is the working directory; empty means the caller's.
	Dir string
	// Output receives standard output and standard error, from one goroutine, and nothing once Done is closed.
	// Nil discards them.
	Output io.Writer
	// Hide names a folder that must look empty to the process. Where that cannot be done, Start refuses.
	Hide string
	// TimerSlack, if set, is how late Linux may end the process's sleeps and timeouts.
	TimerSlack time.Duration
	// Pod, if set, isolates the process. BeforeStart is then called once its network is up.
	Pod         *Pod
	BeforeStart func(*Network) error
}

// Process is a started process. Call Stop or Kill even after it has exited, to end what it left running.
type Process struct {
	link     *os.File // to the watchdog
	pid      int
	watchdog int
	startErr error
	status   string
	reap     func()

	started chan struct{} // pid and watchdog, or startErr, are set
	exited  chan struct{} // status is set
	done    chan struct{} // and the output is drained
	gone    chan struct{} // the watchdog has ended, and with it every descendant
}

// Start starts a process in a process group of its own.
func Start(spec Spec) (*Process, error) {
	self, err := Self()
	if err != nil {
		return nil, err
	}
	h, err := prepare(spec)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: []string{watchdogName}, Stdout: h.Stdout, Stderr: h.Stderr,
		// Out of reach of the terminal's Ctrl-C, so that the caller decides the order of shutdown.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	network, err := startWatchdog(cmd, spec)
	if err != nil {
		_, _ = h.Process()
		if spec.Hide != "" {
			return nil, cannotHide(spec.Hide, err)
		}
		return nil, fmt.Errorf("start the watchdog of %s: %w", spec.Command[0], err)
	}
	reaped := make(chan struct{})
	go func() {
		defer close(reaped)
		if _ = cmd.Wait(); network != nil {
			_ = network.link.Close()
		}
	}()
	h.process.reap = func() { <-reaped }
	if network == nil {
		return h.Process()
	}
	callersErr := network.open(spec.BeforeStart)
	if callersErr != nil {
		_ = network.link.Close()
	}
	p, err := h.Process()
	if callersErr != nil && strings.HasSuffix(err.Error(), errCancelled.Error()) {
		return nil, callersErr
	}
	return p, err
}

// startWatchdog starts the watchdog, in new namespaces if the spec needs them. For a Pod it returns the Pod's network.
func startWatchdog(cmd *exec.Cmd, spec Spec) (*Network, error) {
	if spec.Hide != "" || spec.Pod != nil {
		if err := unshare(cmd.SysProcAttr, spec.Pod != nil); err != nil {
			return nil, err
		}
	}
	if spec.Pod == nil {
		return nil, cmd.Start()
	}
	network, watchdogsEnd, err := newNetwork()
	if err != nil {
		return nil, err
	}
	defer watchdogsEnd.Close()
	cmd.ExtraFiles = []*os.File{watchdogsEnd}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, network.link.Close())
	}
	return network, nil
}

// PIDs returns the process, while it lives, followed by its live descendants.
func (p *Process) PIDs() []int {
	if closed(p.gone) {
		return nil
	}
	others := slices.DeleteFunc(descendants(p.watchdog), func(pid int) bool { return pid == p.pid })
	if closed(p.exited) {
		return others
	}
	return append([]int{p.pid}, others...)
}

// Done is closed when the process itself has exited and its output has been delivered.
func (p *Process) Done() <-chan struct{} { return p.done }

// Status says how the process ended, as in "exit status 2" or "signal: killed". It is empty until then.
func (p *Process) Status() string {
	if !closed(p.exited) {
		return ""
	}
	return p.status
}

// Stop sends SIGTERM to the process and its descendants, and kills those that remain after grace. It reports whether
// any had to be killed.
func (p *Process) Stop(grace time.Duration) (forced bool) {
	if !closed(p.gone) {
		signalTree(p.watchdog, p.pid, syscall.SIGTERM)
	}
	timer := time.NewTimer(grace)
	defer timer.Stop()
	select {
	case <-p.gone:
	case <-timer.C:
		forced = len(p.PIDs()) > 0
	}
	p.Kill()
	return forced
}

// Kill kills the process and its descendants, and waits until they are gone.
func (p *Process) Kill() {
	p.hangUp()
	<-p.gone
	<-p.done
	p.reap()
}

// hangUp tells the watchdog to kill everything, and keeps listening to its reports.
func (p *Process) hangUp() {
	if raw, err := p.link.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_WR) })
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func cannotHide(dir string, cause error) error {
	return fmt.Errorf("it could read the credentials in %s, which cannot be hidden here (%w): "+
		"allow user namespaces, or run without them mounted, as with automountServiceAccountToken: false", dir, cause)
}
