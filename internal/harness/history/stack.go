package history

import (
	"fmt"
	"strings"
)

const framesShown = 3

// SleepsOutBackOff recognises client-go's wait between streaming lists, which cancelling does not interrupt.
// Such a goroutine is slow to go, not leaked.
func (s Stack) SleepsOutBackOff() bool {
	return len(s.Frames) > 0 && strings.HasSuffix(s.Frames[0].Function, "client-go/tools/cache.(*Reflector).watchList")
}

// Describe returns the headline, and under it the innermost frames and the creator.
func (s Stack) Describe(headline string) []string {
	lines := []string{headline}
	for _, frame := range s.Frames[:min(len(s.Frames), framesShown)] {
		lines = append(lines, "  "+frame.String())
	}
	return append(lines, "  created by "+s.CreatedBy.String())
}

// ShortName is the function without its package's path.
func (f Frame) ShortName() string { return f.Function[strings.LastIndex(f.Function, "/")+1:] }

func (f Frame) String() string { return fmt.Sprintf("%s  %s:%d", f.ShortName(), f.File, f.Line) }
