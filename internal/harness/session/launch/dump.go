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

// mostDumpBytes is where pprof, too, cuts a dump off.
const mostDumpBytes = 64 << 20

// abortHeadline begins what a Go program prints on SIGABRT, which fewer programs catch than SIGQUIT.
const abortHeadline = "SIGABRT: abort"

// Abort ends the process for good by having the Go program with that PID dump its goroutines, which it returns in
// place of logging them.
func (p *Process) Abort(pid int) (string, error) {
	p.changing.Lock()
	defer p.changing.Unlock()
	l := p.life()
	if p.stopped || l.running.Err() != nil {
		return "", errors.New("it had exited")
	}
	p.record(history.ProcessNews{What: history.Stopping})
	l.tell()
	p.log.expectDump()
	if err := syscall.Kill(pid, syscall.SIGABRT); err != nil {
		return "", err
	}
	// The dump is whole once the program has gone. A shell around it may stay.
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
	case len(dump) >= mostDumpBytes:
		return "", fmt.Errorf("its dump is cut off at %d MiB", mostDumpBytes>>20)
	default:
		return dump, nil
	}
}

func (l *processLog) expectDump() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dump = &strings.Builder{}
}

// divert reports whether the line belongs to an expected dump.
func (l *processLog) divert(line string) bool {
	if l.dump == nil || l.dump.Len() == 0 && !strings.HasSuffix(line, abortHeadline) {
		return false
	}
	if l.dump.Len() < mostDumpBytes {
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
