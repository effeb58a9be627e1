package programs

import (
	"regexp"
	"strings"
)

// These marks stand for the values that reading a file cannot give. In a path, each matches any name.
const (
	// unset is a variable that the file leaves to its caller, or one of make's own, such as $@.
	unset = "*"
	// computed is the result of a function or a command, such as $(shell git describe).
	computed = "**"
)

// variables are those of a Makefile, a Dockerfile or a shell script.
type variables map[string]string

var (
	assignment = regexp.MustCompile(`^ *(?:(?:export|override|readonly|ARG|ENV) +)?(\w+) *([:?+]*)= *([^#]*)`)
	// reference matches a variable or a call that holds no other. Its groups are the three ways to write one.
	reference = regexp.MustCompile(`\$+(?:\(([^$()]*)\)|\{([^${}]*)\}|(\w+|[@*<^]))`)
	plainName = regexp.MustCompile(`^(\w+|[@*<^][DF]?)$`)

	branchStart = regexp.MustCompile(`^\s*(ifeq|ifneq|ifdef|ifndef|if)\b`)
	branchEnd   = regexp.MustCompile(`(^\s*endif|(^|;)\s*fi)\b`)
)

// read adds the text's assignments. It passes over those under a condition, which are for special builds.
func (v variables) read(text string) {
	depth := 0
	for _, line := range linesOf(text) {
		if branchStart.MatchString(line) {
			depth++
		}
		if branchEnd.MatchString(line) {
			depth = max(0, depth-1)
		}
		match := assignment.FindStringSubmatch(line)
		if match == nil || depth > 0 {
			continue
		}
		name, operator, value := match[1], match[2], plainGo(strings.TrimSpace(match[3]))
		old, isSet := v[name]
		switch {
		case operator == "+":
			v[name] = old + " " + value
		case operator == "?" && isSet:
		case strings.Contains(value, name):
			// It may build on its earlier value, as in TAGS=${TAGS:-all}.
			v[name] = v.expand(value)
		default:
			v[name] = value
		}
	}
}

// expand replaces each variable by its value or by a mark. Its limits stop variables that refer to each other.
func (v variables) expand(text string) string {
	const mostRounds, longest = 10, 1 << 14
	for range mostRounds {
		size := len(text)
		text = reference.ReplaceAllStringFunc(text, func(written string) string {
			value := v.valueOf(strings.Join(reference.FindStringSubmatch(written)[1:], ""))
			if size += len(value); size > longest {
				return computed
			}
			return value
		})
	}
	return text
}

func (v variables) valueOf(inside string) string {
	name, fallback, hasFallback := strings.Cut(inside, ":-")
	value, isSet := v[name]
	switch {
	case isSet:
		// One quoted word loses its quotes, which would end those around the reference.
		if bare := unquote(value); !strings.Contains(bare, " ") && bare != "" {
			return bare
		}
		return value
	case hasFallback:
		return fallback
	case plainName.MatchString(name):
		return unset
	}
	return computed
}
