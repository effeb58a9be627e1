package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
)

// maxDumpBytes is the size at which pprof, too, cuts a goroutine dump off.
const maxDumpBytes = 64 << 20

// abortHeadline is the first line that a Go program prints on SIGABRT. That signal is used because fewer programs catch
// it than SIGQUIT.
const abortHeadline = "SIGABRT: abort"

// Abort sends SIGABRT to the Go program with that PID, and returns the goroutine dump that it prints. The dump is kept
// out of the log, and the process is not started again.
func (p *Process) Abort(pid int) (string, error) {
	p.changing.Lock()
	defer p.changing.Unlock()
	l := p.incarnation()
	if p.stopped || l.running.Err() != nil {
		return "", errors.New("it had exited")
	}
	p.record(history.ProcessNews{What: history.Stopping})
	l.requestStop()
	p.log.expectDump()
	if err := syscall.Kill(pid, syscall.SIGABRT); err != nil {
		return "", err
	}
	// The dump is complete once that PID has exited, even if a shell that started it is still running.
	printed, stalled := 0, poll.After(stopGrace)
	gone, _ := poll.Until(context.Background(), func() bool { return stalled() }, func() (bool, error) {
		if size := p.log.dumpSize(); size > printed {
			printed, stalled = size, poll.After(stopGrace)
		}
		return !slices.Contains(l.PIDs(), pid), nil
	})
	if gone {
		p.stopped = true
		l.Kill()
	}
	switch dump := p.log.takeDump(); {
	case !gone || dump == "":
		return "", errors.New("it catches SIGABRT, or hides what it prints then")
	case len(dump) >= maxDumpBytes:
		return "", fmt.Errorf("its dump is cut off at %d MiB", maxDumpBytes>>20)
	default:
		return dump, nil
	}
}

func (l *processLog) expectDump() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dump = &strings.Builder{}
}

// divertToDump adds the line to the dump if one is expected and has begun, and reports whether it did.
func (l *processLog) divertToDump(line string) bool {
	if l.dump == nil || l.dump.Len() == 0 && !strings.HasSuffix(line, abortHeadline) {
		return false
	}
	if l.dump.Len() < maxDumpBytes {
		l.dump.WriteString(line + "\n")
	}
	return true
}

func (l *processLog) dumpSize() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dump.Len()
}

func (l *processLog) takeDump() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	dump := l.dump.String()
	l.dump = nil
	return dump
}
