package child

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

// pipeCapacity is the most that a pipe holds on Linux, so the most that an exited process can have left unread.
const pipeCapacity = 1 << 20

// relay copies output until the process has exited. It cannot wait for the end of the pipe, which a descendant may
// hold open.
func (p *Process) relay(pipe *os.File, to io.Writer) {
	defer pipe.Close()
	interrupted := make(chan struct{})
	go func() {
		defer close(interrupted)
		<-p.exited
		_ = pipe.SetReadDeadline(time.Now())
	}()
	buffer := make([]byte, 32<<10)
	for {
		n, err := pipe.Read(buffer)
		if err != nil {
			break
		}
		_, _ = to.Write(buffer[:n]) // a failing writer must not block the process
	}
	<-interrupted
	_ = pipe.SetReadDeadline(time.Time{})
	drain(pipe, to, buffer)
	close(p.done)

	// Descendants that live on must neither block nor die of SIGPIPE.
	_, _ = io.Copy(io.Discard, untilGone{pipe, p.gone})
}

// drain copies what the pipe holds now.
func drain(pipe *os.File, to io.Writer, buffer []byte) {
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Read(func(fd uintptr) bool {
		for left := pipeCapacity; left > 0; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				break
			}
			_, _ = to.Write(buffer[:n])
			left -= n
		}
		return true
	})
}

// untilGone reads a pipe that a process beyond the watchdog's reach may hold for ever.
type untilGone struct {
	pipe *os.File
	gone <-chan struct{}
}

func (u untilGone) Read(b []byte) (int, error) {
	if closed(u.gone) {
		return 0, io.EOF
	}
	_ = u.pipe.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	n, err := u.pipe.Read(b)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil
	}
	return n, err
}

// Tail is an Output that keeps only the end of what it is given. The zero value is ready for use.
type Tail struct {
	mu   sync.Mutex
	kept []byte
}

const tailBytes = 16 << 10

// Write never fails.
func (t *Tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, b...)
	if extra := len(t.kept) - tailBytes; extra > 0 {
		t.kept = t.kept[extra:]
	}
	return len(b), nil
}

// String returns all that was kept.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.kept)
}

// Quote returns the last n lines, each indented on a new line, to be appended to an error message.
func (t *Tail) Quote(n int) string {
	text := strings.TrimSpace(t.String())
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return "\n    " + strings.Join(lines[max(0, len(lines)-n):], "\n    ")
}
