package observe

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// StackCount is the number of goroutines that have one stack.
type StackCount struct {
	Stack history.Stack
	Count int
}

// Profile returns one of the pprof handlers under a base URL.
func Profile(base subject.Endpoint, name string) subject.Endpoint {
	base.URL = strings.TrimSuffix(strings.TrimRight(base.URL, "/"), "/debug/pprof") + "/debug/pprof/" + name
	return base
}

// Goroutines reads a process's goroutines from the base URL of its pprof handlers. It asks for the text dump,
// because only that says where each goroutine was created.
func (c *Client) Goroutines(ctx context.Context, base subject.Endpoint) ([]StackCount, error) {
	base = Profile(base, "goroutine?debug=2")
	dump, err := c.Fetch(ctx, base)
	if err != nil {
		return nil, err
	}
	stacks := parseDump(string(dump))
	if len(stacks) == 0 {
		return nil, fmt.Errorf("GET %s: the answer is no goroutine dump", Printable(base.URL))
	}
	return stacks, nil
}

// goroutineHeader asks only for the ID and the state. Releases of Go differ in what they add around those, such as labels.
var goroutineHeader = regexp.MustCompile(`^\d+ .*\[`)

// parseDump groups the goroutines in the output of runtime.Stack, in order of first appearance.
func parseDump(dump string) []StackCount {
	var counts []StackCount
	index := map[string]int{}
	for _, goroutine := range strings.Split("\n"+dump, "\ngoroutine ")[1:] {
		header, trace, _ := strings.Cut(goroutine, "\n")
		if !goroutineHeader.MatchString(header) {
			continue
		}
		stack := parseTrace(trace)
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
	colon := strings.LastIndex(position, ":")
	if colon < 0 {
		return history.Frame{File: position}
	}
	line, _ := strconv.Atoi(position[colon+1:])
	return history.Frame{File: position[:colon], Line: line}
}
