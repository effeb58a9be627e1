package child

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Handover puts a watchdog on a process that a library, such as envtest, insists on starting itself. The library must
// run Path with the given Stdout and Stderr. Its arguments are appended to the Spec's Command. Run with any other
// standard output, Path prints nothing and succeeds.
type Handover struct {
	Path           string
	Stdout, Stderr *os.File

	process *Process
}

// HandOver prepares a Handover, whose Path it creates in dir. The caller must call its Process method.
func HandOver(spec Spec, dir string) (*Handover, error) {
	self, err := Self()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, watchdogName)
	if err := os.Symlink(self, path); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	h, err := prepare(spec)
	if err != nil {
		return nil, err
	}
	h.Path = path
	return h, nil
}

// Abort kills the process, now or as soon as the library starts it. It does not wait.
func (h *Handover) Abort() { h.process.hangUp() }

// Done is closed when the process has exited, or is known never to have started.
func (h *Handover) Done() <-chan struct{} { return h.process.exited }

// Process returns the process, once the library has started it or has given up.
func (h *Handover) Process() (*Process, error) {
	_ = h.Stdout.Close()
	_ = h.Stderr.Close()
	p := h.process
	<-p.started
	if p.startErr != nil {
		p.Kill()
		return nil, p.startErr
	}
	return p, nil
}

func prepare(spec Spec) (*Handover, error) {
	if len(spec.Command) == 0 || spec.Command[0] == "" {
		return nil, errors.New("the command is empty")
	}
	cmd := exec.Command(spec.Command[0])
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	if spec.Dir != "" {
		// Otherwise the program would be blamed for the missing folder.
		if _, err := os.Stat(spec.Dir); err != nil {
			return nil, fmt.Errorf("working directory of %s: %w", spec.Command[0], err)
		}
	}
	cmd.Dir, cmd.Env = spec.Dir, spec.Env
	req := request{Path: cmd.Path, Args: spec.Command, Env: cmd.Environ(), Dir: spec.Dir, Hide: spec.Hide, Pod: spec.Pod, TimerSlack: spec.TimerSlack}

	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	link, linkEnd, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, output.Close(), outputEnd.Close())
	}
	p := &Process{
		link: link, reap: func() {},
		started: make(chan struct{}), exited: make(chan struct{}), done: make(chan struct{}), gone: make(chan struct{}),
	}
	if spec.Output == nil {
		spec.Output = io.Discard
	}
	go p.follow(req)
	go p.relay(output, spec.Output)
	return &Handover{Stdout: linkEnd, Stderr: outputEnd, process: p}, nil
}

// follow sends the request to the watchdog, and reads its reports until it ends.
func (p *Process) follow(req request) {
	defer close(p.gone)
	defer p.link.Close()
	_ = gob.NewEncoder(p.link).Encode(req) // a failure shows as a missing report
	for lines := bufio.NewScanner(p.link); lines.Scan(); {
		// Other lines come from init functions that ran before the watchdog's.
		if pids, ok := strings.CutPrefix(lines.Text(), reportStarted); ok {
			_, p.startErr = fmt.Sscan(pids, &p.watchdog, &p.pid)
			close(p.started)
		} else if cause, ok := strings.CutPrefix(lines.Text(), reportFailed); ok {
			p.startErr = fmt.Errorf("start %s: %s", req.Args[0], cause)
			close(p.started)
		} else if status, ok := strings.CutPrefix(lines.Text(), reportExited); ok {
			p.status = status
			close(p.exited)
		}
	}
	if !closed(p.started) {
		p.startErr = fmt.Errorf("start %s: its watchdog did not run", req.Args[0])
		close(p.started)
	}
	if !closed(p.exited) {
		if p.startErr == nil {
			_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		}
		p.status = "killed with its watchdog"
		close(p.exited)
	}
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	_ = syscall.SetNonblock(fds[0], true) // a blocking socket works too, at the cost of a thread
	return os.NewFile(uintptr(fds[0]), "watchdog"), os.NewFile(uintptr(fds[1]), "caller"), nil
}
