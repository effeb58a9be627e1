package yamlfile

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	controlCharacter     = regexp.MustCompile(`[^\P{Cc}\t\n\x{85}]`)
	noBreakSpaceAsSyntax = regexp.MustCompile(`^[ -]*([\w.]+:)?\x{a0}`)
	parserMessage        = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
)

func parseYAML(file, text string, into *collection) error {
	into.clear()
	if err := eachTree(text, into.add); err != nil {
		return syntaxError(file, text, err)
	}
	return nil
}

func eachTree(text string, visit func(*yaml.Node)) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, tree := range document.Content {
			visit(tree)
		}
	}
}

func syntaxError(file, text string, err error) error {
	parts := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	lines := strings.SplitAfter(text, "\n")
	line = min(max(line, 1), len(lines))
	if strings.Contains(cause, "exceeded max depth") {
		return tooDeep(file, line)
	}
	// The parser gives no line for this.
	if at := controlCharacter.FindStringIndex(text); at != nil && strings.Contains(cause, "control characters") {
		character := []rune(text[at[0]:at[1]])[0]
		return Errorf(file, strings.Count(text[:at[0]], "\n")+1, "control character %U is not allowed; remove it, or save the file as UTF-8 if it is not", character)
	}
	if before, _, found := strings.Cut(text, "\n\uFEFF"); found {
		return Errorf(file, strings.Count(before, "\n")+2, "a byte order mark in the middle of the file, as when files are joined; remove it")
	}
	// The parser names the start of the enclosing block, so find the line at which the same error first shows.
	const largestSearched = 512 << 10
	if len(text) <= largestSearched {
		line = 1 + sort.Search(len(lines)-1, func(i int) bool {
			partErr := eachTree(strings.Join(lines[:i+1], ""), func(*yaml.Node) {})
			return partErr != nil && partErr.Error() == err.Error()
		})
	}
	// Such a line is valid by itself, as a piece of text, so the parser only trips over the next one.
	for i := max(line-2, 0); i < line; i++ {
		if noBreakSpaceAsSyntax.MatchString(lines[i]) {
			return Errorf(file, i+1, "no-break space (U+00A0) where YAML needs an ordinary space")
		}
	}
	return Errorf(file, line, "%s", explain(cause, lines[line-1]))
}

func explain(cause, line string) string {
	indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(indentation, "\t"):
		return "tab in indentation; YAML is indented with spaces"
	case strings.HasPrefix(line, "```"):
		return "a Markdown code fence is not YAML; remove the lines with ```"
	case strings.HasPrefix(line, "%YAML"):
		cause += "; remove the %YAML line"
	case strings.Contains(cause, "unknown anchor"):
		// The name is not repeated, since it may be a password that lacks its quotes.
		cause = `unknown anchor; define it first with "&", or quote a value that starts with "*"`
	case strings.Contains(cause, "expected ','"):
		cause += "; close each bracket, and within brackets quote values that hold any of ? , [ ] { }"
	case strings.Contains(cause, "mapping values are not allowed"):
		cause += `; check the indentation, and quote values that hold ": "`
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "expected '-'"):
		cause += "; check the indentation"
	}
	return "invalid YAML: " + cause
}

func tooDeep(file string, line int) error {
	return Errorf(file, line, "nested deeper than the limit of %d levels", MaxDepth)
}
