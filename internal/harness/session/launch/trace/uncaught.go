package trace

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// linesAfterTrace is how much a program may still print after the exception that ends it.
const linesAfterTrace = 30

// runtime is how one language prints an uncaught exception.
type runtime struct {
	// exception matches the line that names its type. frame matches a call, and has the groups "file" or "function" or both.
	exception, frame *regexp.Regexp
	// library matches the frames that are not the program's own.
	library *regexp.Regexp
	// innermostLast is true where the frames come before the type, and end with the one that raised it.
	innermostLast bool
}

var runtimes = []runtime{
	{ // Python
		exception: regexp.MustCompile(`^(?:\s*\| )?([A-Za-z_][\w.<>]*)(?::|$)`), innermostLast: true,
		frame:   regexp.MustCompile(`^[\s|]+File "(?P<file>[^"]+)", line \d+, in (?P<function>\S+)`),
		library: regexp.MustCompile(`/(site|dist)-packages/|/lib/python|"<frozen `),
	},
	{ // Node
		exception: regexp.MustCompile(`^(?:Uncaught )?([A-Za-z_$][\w$.]*)(?: \[\w+\])?(?::|$)`),
		frame:     regexp.MustCompile(`^\s+at (?:async )?(?:(?P<function>[^(]+) \()?(?P<file>[^\s()]+):\d+:\d+\)?(?: \{)?$`),
		library:   regexp.MustCompile(`node:|/node_modules/`),
	},
	{ // The JVM and .NET
		exception: regexp.MustCompile(`^(?:Exception in thread "[^"]*" |Caused by: |Unhandled exception\. )?([A-Za-z_][\w$]*(?:\.[\w$]+)+)(?::|$)`),
		frame:     regexp.MustCompile(`^\s+at (?:\S+/)?(?P<function>[\w$.<>\x60]+)\(`),
		library:   regexp.MustCompile(`at (\S+/)?(java|javax|jdk|sun|kotlin|System|Microsoft)\.`),
	},
}

var (
	rubyException = regexp.MustCompile(`^(\S+):\d+:in [\x60']([^']+)': .* \(([\w:]+)\)$`)
	// klogFatal matches the header of klog.Fatal, which names its caller's file.
	klogFatal = regexp.MustCompile(`^F\d{4} [\d:.]+\s+\d+ (\S+):\d+\] `)
)

// Uncaught returns the exception with which a program's output ends. It is zero if there is none.
func Uncaught(lines []string) Cause {
	for at := len(lines) - 1; at >= max(0, len(lines)-linesAfterTrace); at-- {
		if match := rubyException.FindStringSubmatch(lines[at]); match != nil {
			return Cause{Exception: match[3], Frame: path.Base(match[1]) + " " + match[2]}
		}
		if match := klogFatal.FindStringSubmatch(lines[at]); match != nil {
			return Cause{Exception: "fatal log entry", Frame: match[1]}
		}
		for _, r := range runtimes {
			if r.frame.MatchString(lines[at]) {
				return r.read(lines, at)
			}
		}
	}
	return Cause{}
}

// read parses the trace whose last frame is at that line.
func (r runtime) read(lines []string, last int) Cause {
	first := last
	for first > 0 && strings.TrimLeft(lines[first-1], " \t") != lines[first-1] {
		first--
	}
	frames := slices.DeleteFunc(slices.Clone(lines[first:last+1]), func(line string) bool { return !r.frame.MatchString(line) })
	// Search outwards from the frames for the exception's type, since its message may span several lines.
	around := lines[last+1:]
	if r.innermostLast {
		slices.Reverse(frames)
	} else {
		around = slices.Clone(lines[max(0, first-linesAfterTrace):first])
		slices.Reverse(around)
	}
	cause := Cause{Exception: "exception"}
	if at := slices.IndexFunc(around, r.exception.MatchString); at >= 0 {
		cause.Exception = r.exception.FindStringSubmatch(around[at])[1]
	}
	// Many unrelated calls fail in the same function of a library, so the program's own innermost frame says more.
	own := slices.IndexFunc(frames, func(line string) bool { return !r.library.MatchString(line) })
	cause.Frame = r.nameOf(frames[max(own, 0)])
	return cause
}

// nameOf names a frame without its folder and line, which differ between machines and builds.
func (r runtime) nameOf(frame string) string {
	match := r.frame.FindStringSubmatch(frame)
	function := match[r.frame.SubexpIndex("function")]
	if at := r.frame.SubexpIndex("file"); at >= 0 {
		return path.Base(match[at]) + " " + cmp.Or(function, "<anonymous>")
	}
	return function
}
