package trace

import (
	"regexp"
	"slices"
	"strings"
)

// goExceptions classifies the Go runtime's own panics and fatal errors by the words that it prints for them.
var goExceptions = []struct{ words, exception string }{
	{"nil pointer dereference", "nil dereference"},
	{"index out of range", "index out of range"},
	{"slice bounds out of range", "index out of range"},
	{"assignment to entry in nil map", "write to a nil map"},
	{"interface conversion: ", "failed type assertion"},
	{"integer divide by zero", "division by zero"},
	{"of closed channel", "closed channel"},
	{"on closed channel", "closed channel"},
	// Whether the message says "writes" or "read and map write" depends on timing, so all count as one.
	{"fatal error: concurrent map ", "concurrent map access"},
	{"fatal error: stack overflow", "stack overflow"},
	{"fatal error: all goroutines are asleep", "deadlock"},
	{"out of memory", "out of memory"},
	{"fatal error: ", "fatal error"},
}

func goException(headline string) string {
	for _, known := range goExceptions {
		if strings.Contains(headline, known.words) {
			return known.exception
		}
	}
	return "panic"
}

var (
	goFrame = regexp.MustCompile(`^\s*(\S+\.\S+)\(.*\)$`)
	// goStackLine matches the other lines of a goroutine's stack.
	goStackLine = regexp.MustCompile(`^\s*(panic\(|created by |\.\.\..* frames elided|\S.*\.(go|s):\d+( |$))`)
	// panicMachinery matches the frames that raise, log and raise again any panic.
	panicMachinery = regexp.MustCompile(`^(runtime[./]|internal/|sync[./]|reflect\.|log\.|k8s\.io/apimachinery/pkg/util/runtime\.|go\.uber\.org/zap)`)
	rustPlace      = regexp.MustCompile(` panicked at (?:'.*', )?(\S+?):\d+`)
)

func isInGoStack(line string) bool { return goFrame.MatchString(line) || goStackLine.MatchString(line) }

// topGoFrame returns the function that panicked, or "" if the lines do not reach it.
func topGoFrame(lines []string) (function string) {
	for _, line := range lines {
		// The frames above a call of panic only recovered an earlier panic and raised it again.
		if strings.HasPrefix(strings.TrimSpace(line), "panic(") {
			function = ""
		}
		if frame := goFrame.FindStringSubmatch(line); function == "" && frame != nil && !panicMachinery.MatchString(frame[1]) {
			function = frame[1]
		}
	}
	return function
}

// racingWriter returns the function that wrote the memory in a race report. It ignores readers, since which of them is
// reported depends on timing.
func racingWriter(lines []string) string {
	var writers []string
	for i, line := range lines {
		if access := strings.TrimPrefix(strings.ToLower(line), "previous "); strings.HasPrefix(access, "write at ") || strings.HasPrefix(access, "atomic write at ") {
			stack := lines[i+1:]
			if end := slices.Index(stack, ""); end >= 0 {
				stack = stack[:end]
			}
			writers = append(writers, topGoFrame(stack))
		}
	}
	if writers = slices.DeleteFunc(writers, func(function string) bool { return function == "" }); len(writers) == 0 {
		return ""
	}
	return slices.Min(writers)
}

// rustFile returns the file in which a Rust program panicked, without the line, which moves with any edit. Rust prints
// no function unless a backtrace is asked for.
func rustFile(headline string) string {
	if place := rustPlace.FindStringSubmatch(headline); place != nil {
		return place[1]
	}
	return ""
}
