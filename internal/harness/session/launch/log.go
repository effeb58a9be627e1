package launch

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

const (
	headBytes    = 256 << 10
	tailBytes    = 768 << 10
	lineBytes    = 16 << 10
	tailLines    = 12
	excerptLines = 20
	excerptWidth = 300
	maxFindings  = 8
)

// processLog keeps the start and the end of a process's output, and records the panics and races in all of it.
type processLog struct {
	process  string
	recorder *history.Recorder
	tokens   []string

	mu      sync.Mutex
	partial []byte
	// lines are the first headLines of the output and its end, between which dropped bytes are missing.
	lines                                  []history.LogLine
	headLines, headSize, tailSize, dropped int
	// last holds the last lines of the present life.
	last []string
	// dump is set while one is expected.
	dump *strings.Builder

	finding    *history.ProcessNews
	stackLines int
	findings   map[history.ProcessFact]int
}

func newLog(process string, recorder *history.Recorder, tokens []string) *processLog {
	return &processLog{process: process, recorder: recorder, tokens: tokens, findings: map[history.ProcessFact]int{}}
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
	for _, token := range l.tokens {
		line = strings.ReplaceAll(line, token, "[token]")
	}
	if l.divert(line) {
		return
	}
	line = secret.Mask(line)
	l.scan(line)
	if line != "" {
		l.last = append(l.last[max(0, len(l.last)+1-tailLines):], clip(line))
	}
	l.keep(line)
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

func (l *processLog) scan(line string) {
	if l.finding != nil {
		l.extendExcerpt(line)
		if len(l.finding.Excerpt) == excerptLines {
			l.recordFinding()
		}
	}
	fact, headline := classifyLine(line)
	if fact == "" || l.findings[fact] == maxFindings || l.finding != nil && l.finding.What == fact {
		return
	}
	l.recordFinding()
	l.findings[fact]++
	l.finding = &history.ProcessNews{Name: l.process, What: fact, Detail: clip(headline)}
	// A structured log has the stack on the same line.
	if at := strings.LastIndex(line, `\npanic(`); at >= 0 {
		frames := strings.Split(strings.ReplaceAll(line[at+len(`\n`):], `\t`, "\t"), `\n`)
		for _, frame := range frames[:min(len(frames), excerptLines)] {
			l.finding.Excerpt = append(l.finding.Excerpt, clip(frame))
		}
		l.recordFinding()
	}
}

// extendExcerpt keeps only the top of each stack in a race report, so that both accesses fit.
func (l *processLog) extendExcerpt(line string) {
	const raceStackLines = 4
	if l.stackLines++; !strings.HasPrefix(line, " ") {
		l.stackLines = 0
	}
	if line != "" && (l.finding.What != history.Raced || l.stackLines <= raceStackLines) {
		l.finding.Excerpt = append(l.finding.Excerpt, clip(line))
	}
}

// classifyLine knows the words of Go and Rust, and those of the libraries that recover from a panic and carry on.
func classifyLine(line string) (history.ProcessFact, string) {
	if strings.HasPrefix(line, "WARNING: DATA RACE") {
		return history.Raced, line
	}
	if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") ||
		strings.HasPrefix(line, "thread '") && strings.Contains(line, " panicked at ") {
		return history.Panicked, line
	}
	for _, recovered := range []string{"Observed a panic", "http: panic serving"} {
		if at := strings.Index(line, recovered); at >= 0 {
			return history.Panicked, line[at:]
		}
	}
	return "", ""
}

func (l *processLog) recordFinding() {
	if l.finding != nil {
		l.recorder.Record(history.Event{Process: l.finding})
		l.finding = nil
	}
}

// flush is for when the output has ended.
func (l *processLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.partial) > 0 {
		l.endLine()
	}
	l.recordFinding()
}

func (l *processLog) flushFinding() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recordFinding()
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

func (l *processLog) beginLife() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last = nil
}

func (l *processLog) lastLines() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.last)
}

func clip(line string) string {
	if len(line) <= excerptWidth {
		return strings.Clone(line)
	}
	return strings.ToValidUTF8(line[:excerptWidth], "") + "…"
}
