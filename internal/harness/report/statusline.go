package report

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// statusLine is the last line of a terminal. It is redrawn with carriage returns and spaces alone,
// so that output without colour has no escape sequence at all.
type statusLine struct {
	terminal *os.File
	shown    string
	columns  int
}

// newStatusLine returns nil unless w is a terminal that can redraw a line.
func newStatusLine(w io.Writer) *statusLine {
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &statusLine{terminal: f}
}

func (l *statusLine) show(text string) {
	if l == nil || text == l.shown {
		return
	}
	room, _, err := term.GetSize(int(l.terminal.Fd()))
	if err != nil || room <= 0 {
		room = 80
	}
	// A line that wraps cannot be erased, and some terminals wrap as soon as the last column is filled.
	room--
	fitted, columns := fit(text, room)
	erase := strings.Repeat(" ", max(min(l.columns, room)-columns, 0))
	fmt.Fprint(l.terminal, "\r", fitted, erase, "\r")
	l.shown, l.columns = text, columns
}

// fit cuts text to a number of terminal columns, and says how many it then takes.
func fit(text string, room int) (string, int) {
	used := 0
	for i, r := range text {
		columns := 1
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columns = 2
		}
		if used+columns > room {
			return text[:i], used
		}
		used += columns
	}
	return text, used
}
