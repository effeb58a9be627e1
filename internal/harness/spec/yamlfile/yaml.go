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
	// The parser refuses these, though YAML 1.2 allows them.
	version12Directive = regexp.MustCompile(`(?m)^%YAML[ \t]+1\.2\b`)
	tabOnIdleLine      = regexp.MustCompile(`(?m)^ *\t[ \t]*(#|$)`)

	noBreakSpaceAsSyntax = regexp.MustCompile(`^[ -]*([\w.]+:)?\x{a0}`)
	parserMessage        = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
)

func parseYAML(file, text string, into *collection) error {
	into.clear()
	err := eachTree(text, into.add)
	if err == nil {
		return nil
	}
	// Only a file that fails is touched, because the same lines could be a block scalar's content.
	mended := tabOnIdleLine.ReplaceAllString(version12Directive.ReplaceAllString(text, "%YAML 1.1"), "$1")
	if into.clear(); mended != text {
		if err = eachTree(mended, into.add); err == nil {
			return nil
		}
	}
	return syntaxError(file, mended, err)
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
