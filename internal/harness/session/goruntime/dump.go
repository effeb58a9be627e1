// Package goruntime reads what the Go runtime tells of a subject: its goroutine dumps, its build settings, and which
// goroutines are its own when it runs in this process.
package goruntime

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// StackCount is the number of goroutines that have one stack.
type StackCount struct {
	Stack history.Stack
	Count int
}

// AbortedGoroutines reads what a Go program prints when it is aborted, without what only that shows of the runtime.
func AbortedGoroutines(output string, module Module) []StackCount {
	stacks := slices.DeleteFunc(ParseDump(output, module), func(s StackCount) bool {
		return s.Stack.CreatedBy.Function == "" || strings.HasPrefix(s.Stack.CreatedBy.Function, "runtime.")
	})
	for i := range stacks {
		stacks[i].Stack.Frames = outsideRuntime(stacks[i].Stack.Frames)
	}
	return stacks
}

// goroutineHeader asks only for the ID and the state. Releases of Go differ in what they add around those, such as labels.
var goroutineHeader = regexp.MustCompile(`^\d+ .*\[`)

// goroutinesIn yields the ID of each goroutine in a dump, and its text from that ID on.
func goroutinesIn(dump string) iter.Seq2[string, string] {
	return func(yield func(id, goroutine string) bool) {
		for _, goroutine := range strings.Split("\n"+dump, "\ngoroutine ")[1:] {
			if id, _, _ := strings.Cut(goroutine, " "); goroutineHeader.MatchString(goroutine) && !yield(id, goroutine) {
				return
			}
		}
	}
}

// ParseDump groups the goroutines in the output of runtime.Stack, in order of first appearance.
func ParseDump(dump string, module Module) []StackCount {
	var counts []StackCount
	index := map[string]int{}
	for _, goroutine := range goroutinesIn(dump) {
		_, trace, _ := strings.Cut(goroutine, "\n")
		trace, ancestors, _ := strings.Cut(trace, ancestorHeader)
		stack := parseTrace(trace)
		stack.Own = module.ownFrame(stack, ancestors)
		key := stack.Key()
		if _, known := index[key]; !known {
			index[key] = len(counts)
			counts = append(counts, StackCount{Stack: stack})
		}
		counts[index[key]].Count++
	}
	return counts
}

// parseTrace reads pairs of lines: a call, then its tab-indented position.
func parseTrace(trace string) history.Stack {
	var stack history.Stack
	var call string
	for line := range strings.Lines(trace) {
		line = strings.TrimRight(line, "\r\n")
		position, indented := strings.CutPrefix(line, "\t")
		if !indented {
			call = line
			continue
		}
		frame := parsePosition(position)
		if creator, found := strings.CutPrefix(call, "created by "); found {
			frame.Function, _, _ = strings.Cut(creator, " in goroutine ")
			stack.CreatedBy = frame
			break
		}
		if arguments := strings.LastIndex(call, "("); arguments > 0 {
			frame.Function = call[:arguments]
			stack.Frames = append(stack.Frames, frame)
		}
	}
	return stack
}

func parsePosition(position string) history.Frame {
	position, _, _ = strings.Cut(position, " +0x")
	position, _, _ = strings.Cut(position, " fp=0x")
	colon := strings.LastIndex(position, ":")
	if colon < 0 {
		return history.Frame{File: position}
	}
	line, _ := strconv.Atoi(position[colon+1:])
	return history.Frame{File: position[:colon], Line: line}
}
