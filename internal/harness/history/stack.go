package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const framesShown = 3

// Key is equal for equal stacks.
func (s Stack) Key() string {
	var key []byte
	for _, frame := range append(slices.Clip(s.Frames), s.CreatedBy) {
		key = strconv.AppendInt(append(append(key, frame.Function...), ':'), int64(frame.Line), 10)
		key = append(key, ' ')
	}
	return string(key) + s.Own.Function
}

// Origin is equal for goroutines that were started in one place and for one purpose, wherever they are now.
func (s Stack) Origin() string {
	return strings.TrimSpace(fmt.Sprintf("%s:%d %s", s.CreatedBy.Function, s.CreatedBy.Line, s.Own.Function))
}

// Cause is equal for all the goroutines that one mistake leaves, such as an informer's, and has no line numbers.
// It tells apart two functions of the subject's that one function starts.
func (s Stack) Cause() string {
	if s.Own.Function == "" {
		return s.CreatedBy.packagePath()
	}
	if len(s.Frames) > 0 && s.Own == s.CreatedBy {
		if entry := s.Frames[len(s.Frames)-1]; entry.packagePath() == s.Own.packagePath() {
			return entry.Function
		}
	}
	return s.Own.Function
}

// SleepsOutBackOff recognises client-go's wait between streaming lists, which cancelling does not interrupt.
// Such a goroutine is slow to go, not leaked.
func (s Stack) SleepsOutBackOff() bool {
	return len(s.Frames) > 0 && strings.HasSuffix(s.Frames[0].Function, "client-go/tools/cache.(*Reflector).watchList")
}

// Describe returns a line each for the subject's own code that is to blame, the creator, and the innermost frames.
func (s Stack) Describe() []string {
	lines := []string{"created by " + s.CreatedBy.String()}
	if s.Own.Function != "" && s.Own != s.CreatedBy {
		lines = slices.Insert(lines, 0, "on behalf of "+s.Own.String())
	}
	frames := s.Frames
	for len(frames) > 1 && frames[0].onlyWaits() {
		frames = frames[1:]
	}
	for _, frame := range frames[:min(len(frames), framesShown)] {
		lines = append(lines, "in "+frame.String())
	}
	return lines
}

func (f Frame) onlyWaits() bool {
	return strings.HasPrefix(f.Function, "sync.") || strings.HasPrefix(f.Function, "runtime.") || strings.HasPrefix(f.Function, "internal/")
}

func (f Frame) packagePath() string {
	name, _, _ := strings.Cut(f.ShortName(), ".")
	return strings.TrimSuffix(f.Function, f.ShortName()) + name
}

// ShortName is the function without its package's path.
func (f Frame) ShortName() string { return f.Function[strings.LastIndex(f.Function, "/")+1:] }

func (f Frame) String() string { return fmt.Sprintf("%s  %s:%d", f.ShortName(), f.File, f.Line) }

// Clone lets go of the dump that the stack's strings were cut from.
func (s Stack) Clone() Stack {
	clone := func(f Frame) Frame { return Frame{strings.Clone(f.Function), strings.Clone(f.File), f.Line} }
	cloned := Stack{CreatedBy: clone(s.CreatedBy), Own: clone(s.Own)}
	for _, frame := range s.Frames {
		cloned.Frames = append(cloned.Frames, clone(frame))
	}
	return cloned
}
