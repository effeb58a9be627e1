package yamlfile

import (
	"regexp"
	"strconv"
	"strings"
)

const printWidth = 120

// Text that starts like a word or a path cannot be taken for a number, a date or YAML syntax.
var (
	bareInBrackets = regexp.MustCompile(`^(?:[\pL$/]|\./)[\pL\pN$()_./=-]*$`)
	bareOnItsLine  = regexp.MustCompile(`^\pL[\pL\pM\pN$()_./=,;' -]*[\pL\pM\pN.)]$`)
	reservedWord   = regexp.MustCompile(`^(?i:true|false|yes|no|on|off|y|n|null)$`)
)

// Print writes a map or list as YAML, with each value on one line if it fits.
func Print(n *Node) []byte {
	var out strings.Builder
	printBlock(&out, n, "", "")
	return []byte(out.String())
}

// printBlock writes one child a line. The first line starts with lead, and the others with indent.
func printBlock(out *strings.Builder, n *Node, lead, indent string) {
	for _, child := range n.Children {
		head := lead + "-"
		if n.Kind == Map {
			head = lead + printText(child.Key, bareInBrackets) + ":"
		}
		lead = indent
		switch line, ok := oneLine(child, printWidth-len(head)-1); {
		case ok:
			out.WriteString(head + " " + line + "\n")
		case n.Kind == List:
			printBlock(out, child, head+" ", indent+"  ")
		default:
			out.WriteString(head + "\n")
			printBlock(out, child, indent+"  ", indent+"  ")
		}
	}
}

func oneLine(n *Node, width int) (string, bool) {
	switch {
	case n.Kind == Scalar && !n.bare && !bareInBrackets.MatchString(n.Text):
		return printText(n.Text, bareOnItsLine), true
	case len(n.Children) == 0:
		return flow(n), true
	case n.block:
		return "", false
	}
	line := flow(n)
	return line, len(line) <= width
}

func flow(n *Node) string {
	switch {
	case n.Kind == Null:
		return "null"
	case n.Kind == Scalar && n.bare:
		return n.Text
	case n.Kind == Scalar:
		return printText(n.Text, bareInBrackets)
	}
	parts := make([]string, len(n.Children))
	for i, child := range n.Children {
		if parts[i] = flow(child); n.Kind == Map {
			parts[i] = printText(child.Key, bareInBrackets) + ": " + parts[i]
		}
	}
	if n.Kind == Map {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// printText quotes text unless it is safe bare. Every escape that Go writes means the same in YAML.
func printText(text string, safe *regexp.Regexp) string {
	if safe.MatchString(text) && !reservedWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

// Inline writes a value as YAML on one line.
func Inline(value any) string { return flow(Encode("", value)) }
