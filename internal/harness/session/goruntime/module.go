package goruntime

import (
	"runtime/debug"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// TraceAncestors is the GODEBUG setting by which a dump says who started each goroutine's creators.
// An informer's own stack holds nothing of the program that started it.
const TraceAncestors = "tracebackancestors=" + threshold.TracedAncestors

const ancestorHeader = "[originating from goroutine "

// Module is the path of a Go program's main module. It is empty if that is not known.
type Module string

func runningModule() Module {
	info, _ := debug.ReadBuildInfo()
	if info == nil {
		return ""
	}
	return Module(info.Main.Path)
}

func (m Module) holds(f history.Frame) bool {
	rest, within := strings.CutPrefix(f.Function, string(m))
	return strings.HasPrefix(f.Function, "main.") || m != "" && within && strings.IndexAny(rest, "./") == 0
}

// ownFrame returns the module's own code that started the goroutine, or else that it was started to run, or else that
// started one of its ancestors.
func (m Module) ownFrame(stack history.Stack, ancestors string) history.Frame {
	if m.holds(stack.CreatedBy) {
		return stack.CreatedBy
	}
	for _, frame := range slices.Backward(stack.Frames) {
		if m.holds(frame) {
			return frame
		}
	}
	for trace := range strings.SplitSeq(ancestors, ancestorHeader) {
		ancestor := parseTrace(trace)
		frames := append(ancestor.Frames, ancestor.CreatedBy)
		if at := slices.IndexFunc(frames, m.holds); at >= 0 {
			return frames[at]
		}
	}
	return history.Frame{}
}
