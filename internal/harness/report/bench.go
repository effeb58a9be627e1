package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// ReadBench reads a bench.json under any name.
func ReadBench(file string) (*result.Bench, error) {
	b := &result.Bench{}
	if _, err := decode(file, "results", b); err != nil {
		return nil, err
	}
	return b, nil
}

func isBench(name string) bool { return name == benchJSON || name == newBenchJSON }

// CheckBaseline refuses a baseline that a benchmark in dir would replace.
func CheckBaseline(dir, baseline string) error {
	if sameFile(baseline, filepath.Join(dir, newBenchJSON)) {
		return fmt.Errorf("%s is where this run would be saved: rename it to %s, or move it", baseline, benchJSON)
	}
	return nil
}

// Bar shows progress: as a bar on a terminal, and elsewhere as a line for each new title.
type Bar struct {
	w      io.Writer
	status *statusLine
	title  string
}

// NewBar draws on w.
func NewBar(w io.Writer) *Bar { return &Bar{w: w, status: newStatusLine(w)} }

// Show says how much of a task is done.
func (b *Bar) Show(title string, done, total int) {
	const columns = 24
	title = plain.Line(title)
	if b.status == nil && title != b.title {
		fmt.Fprintln(b.w, title)
	}
	b.title = title
	filled := columns * min(done, total) / max(total, 1)
	b.status.show(fmt.Sprintf("[%s%s] %d/%d  %s", strings.Repeat("#", filled), strings.Repeat(".", columns-filled), done, total, title))
}

// Clear erases the bar.
func (b *Bar) Clear() { b.status.show("") }
