package report

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// openTerminal makes a pseudo-terminal of 40 columns, and returns its two ends.
func openTerminal(t *testing.T) (screen *bufio.Reader, terminal *os.File) {
	t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { master.Close() })
	ioctl := func(request uintptr, argument unsafe.Pointer) {
		if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, master.Fd(), request, uintptr(argument)); errno != 0 {
			t.Fatal(errno)
		}
	}
	var unlock, number uint32
	size := [4]uint16{24, 40}
	ioctl(syscall.TIOCSPTLCK, unsafe.Pointer(&unlock))
	ioctl(syscall.TIOCGPTN, unsafe.Pointer(&number))
	ioctl(syscall.TIOCSWINSZ, unsafe.Pointer(&size))
	terminal, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	return bufio.NewReader(master), terminal
}

func TestConsoleOnATerminal(t *testing.T) {
	for name, c := range map[string]struct {
		term, noColor string
		live, colour  bool
	}{
		"ordinary": {"xterm", "", true, true},
		"NO_COLOR": {"xterm", "1", true, false},
		"dumb":     {"dumb", "", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TERM", c.term)
			t.Setenv("NO_COLOR", c.noColor)
			screen, terminal := openTerminal(t)
			console := NewConsole(terminal, 2)
			wantEqual(t, console.status != nil, c.live)
			console.ShowProgress()
			console.Started("churn", nil)
			console.Step("churn", "join \a日本語 "+strings.Repeat("long ", 20))
			for status := ""; c.live && !strings.Contains(status, "join"); {
				var err error
				status, err = screen.ReadString('\r')
				must(t, err)
				if strings.Contains(status, "join") {
					wantContains(t, status, "[0/2] churn", `\a日本語`)
					// 39 columns, of which three wide characters take six, and the carriage return.
					wantEqual(t, len([]rune(status)), 37)
				}
			}
			console.Finished(result.Scenario{Name: "churn", Verdict: result.Pass, Seconds: 1})
			console.Close()
			must(t, terminal.Close())
			rest, _ := io.ReadAll(screen) // The end of a terminal's output is an error.

			want := "PASS churn (1.0s)\r\n"
			if c.colour {
				want = "\x1b[32mPASS\x1b[0m churn (1.0s)\r\n"
			}
			if c.live {
				want = "\r" + strings.Repeat(" ", 39) + "\r" + want
			}
			if !strings.HasSuffix(string(rest), want) || !c.live && string(rest) != want {
				t.Errorf("got %q, want it to end in %q", rest, want)
			}
		})
	}
}
