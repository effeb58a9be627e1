package launch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch/trace"
)

const (
	headBytes    = 256 << 10
	tailBytes    = 768 << 10
	lineBytes    = 16 << 10
	tailLines    = 12
	excerptWidth = 300
	// traceLines is how many lines before an exit are searched for the trace of an uncaught exception.
	traceLines = 200
)

// processLog keeps the start and the end of a process's output, and records the panics and races in all of it.
type processLog struct {
	process  string
	recorder *live.Recorder
	tokens   []string

	mu      sync.Mutex
	partial []byte
	// lines holds the first headLines lines of the output, and then its end. dropped counts the bytes left out in
	// between.
	lines                                  []history.LogLine
	headLines, headSize, tailSize, dropped int
	// last holds the last lines since the latest start. Secrets in them are not masked.
	last []string
	// dump is set while a goroutine dump is expected.
	dump *strings.Builder

	scanner trace.Scanner
	// recorded holds the panics and races since the latest start, so that each enters the history only once.
	recorded map[trace.Cause]bool
}

func newLog(process string, recorder *live.Recorder, tokens []string) *processLog {
	return &processLog{process: process, recorder: recorder, tokens: tokens, recorded: map[trace.Cause]bool{}}
}

func (l *processLog) mask(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tokens = append(l.tokens, token)
}

func (l *processLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(data) {
		l.partial = append(l.partial, piece[:min(len(piece), lineBytes-len(l.partial))]...)
		if piece[len(piece)-1] == '\n' {
			l.endLine()
		}
	}
	return len(data), nil
}

func (l *processLog) endLine() {
	line := strings.TrimRight(string(l.partial), "\r\n")
	l.partial = l.partial[:0]
	if l.divertToDump(line) {
		return
	}
	// Scan the line before masking it, since a short secret could match part of "panic: ".
	l.record(l.scanner.Line(line)...)
	if line != "" {
		l.last = append(l.last[max(0, len(l.last)+1-traceLines):], line)
	}
	l.keep(l.masked(line))
}

func (l *processLog) masked(line string) string {
	for _, token := range l.tokens {
		line = strings.ReplaceAll(line, token, "[token]")
	}
	return secret.Mask(line)
}

func (l *processLog) excerpt(lines []string) (excerpt []string) {
	for _, line := range lines {
		excerpt = append(excerpt, clip(l.masked(line)))
	}
	return excerpt
}

func (l *processLog) keep(line string) {
	l.lines = append(l.lines, history.LogLine{At: l.recorder.Now(), Process: l.process, Text: line})
	if l.headSize < headBytes {
		l.headLines, l.headSize = l.headLines+1, l.headSize+len(line)+1
		return
	}
	if l.tailSize += len(line) + 1; l.tailSize <= 2*tailBytes {
		return
	}
	end := l.headLines
	for ; l.tailSize > tailBytes; end++ {
		size := len(l.lines[end].Text) + 1
		l.tailSize, l.dropped = l.tailSize-size, l.dropped+size
	}
	l.lines = slices.Delete(l.lines, l.headLines, end)
}

func (l *processLog) record(reports ...trace.Report) {
	for _, r := range reports {
		if l.recorded[r.Cause] {
			continue
		}
		l.recorded[r.Cause] = true
		news := &history.ProcessNews{
			Name: l.process, What: history.Panicked, Detail: clip(l.masked(r.Headline)), Excerpt: l.excerpt(r.Excerpt),
			Exception: r.Exception, Frame: r.Frame, Fatal: r.IsFatal,
		}
		if r.IsRace {
			news.What = history.Raced
		}
		l.recorder.Record(history.Event{Process: news})
	}
}

// flush records the unfinished last line and any open report. Call it when the output has ended.
func (l *processLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.partial) > 0 {
		l.endLine()
	}
	l.record(l.scanner.Flush()...)
}

func (l *processLog) flushReport() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record(l.scanner.Flush()...)
}

// kept returns the output, and when each of its lines was read.
func (l *processLog) kept() (text []byte, times []time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, line := range l.lines {
		if i == l.headLines && l.dropped > 0 {
			text, times = fmt.Appendf(text, "[%d bytes left out]\n", l.dropped), append(times, line.At)
		}
		text, times = append(append(text, line.Text...), '\n'), append(times, line.At)
	}
	return text, times
}

func (l *processLog) noteStart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = nil
	clear(l.recorded)
}

func (l *processLog) lastLines() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.excerpt(l.last[max(0, len(l.last)-tailLines):])
}

// uncaught returns the exception at the end of the output since the latest start, if there is one.
func (l *processLog) uncaught() trace.Cause {
	l.mu.Lock()
	defer l.mu.Unlock()
	return trace.Uncaught(l.last)
}

func clip(line string) string {
	if len(line) <= excerptWidth {
		return strings.Clone(line)
	}
	return strings.ToValidUTF8(line[:excerptWidth], "") + "…"
}
