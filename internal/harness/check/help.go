package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// help is a check's documentation. Each string of a list is printed as one item. Numbers come from the constants that
// the code uses, and excuses from the model, so that the text changes when they do.
type help struct {
	// promise is one short sentence that says what the subject must do.
	promise string
	// judged says how the check decides, with its thresholds.
	judged []string
	// excused lists what looks like a violation and is none.
	excused []string
	// checkedWhen says when the check has something to judge.
	checkedWhen string
	// findings says what tells two findings of the check apart.
	findings  string
	cannotSee []string
	fix       string
	// rules are the shared rules that the check uses.
	rules []section
}

// section is a list of items under a heading.
type section struct {
	title string
	items []string
}

// Promise returns the sentence that says what a check asks, or "" for an unknown ID.
func Promise(id string) string {
	c, _ := find(id)
	return c.help.promise
}

// Help returns the whole documentation of a check, wrapped for a terminal.
func Help(id string) (text string, found bool) {
	c, found := find(id)
	if !found {
		return "", false
	}
	sections := []section{
		{"How it is judged", c.help.judged},
		{"What is excused", c.help.excused},
		{"It has something to judge when", []string{c.help.checkedWhen}},
		{"What tells its findings apart", []string{c.help.findings}},
		{"What it cannot see", c.help.cannotSee},
		{"Usual fix", []string{c.help.fix}},
	}
	for _, rule := range c.help.rules {
		sections = append(sections, section{"Shared rule: " + rule.title, rule.items})
	}
	return wrap(id+": "+c.help.promise, "", "  ") + render(sections) + "\n" + timeoutsNote, true
}

// Overview returns what holds for all checks, wrapped for a terminal.
func Overview() string { return render([]section{everyScenario, verdicts}) + "\n" + timeoutsNote }

const timeoutsNote = "timeouts.ready, .served, .released and .quiet are keys of the subject file.\n"

func find(id string) (Check, bool) {
	if at := slices.IndexFunc(all(), func(c Check) bool { return c.ID == id }); at >= 0 {
		return all()[at], true
	}
	return Check{}, false
}

// excusesFor lists the model's excuses for a kind of obligation. Each item says what is excused, and then why.
func excusesFor(must model.Kind, what string) (items []string) {
	for _, excuse := range model.Excuses(must) {
		items = append(items, fmt.Sprintf("%s, if %s.", what, excuse))
	}
	return items
}

func render(sections []section) string {
	var text strings.Builder
	for _, s := range sections {
		text.WriteString("\n" + s.title + "\n")
		for _, item := range s.items {
			text.WriteString(wrap(item, "  - ", "    "))
		}
	}
	return text.String()
}

const helpWidth = 100

// wrap breaks text into lines of at most helpWidth characters. The first starts with prefix, and the others with indent.
func wrap(text, prefix, indent string) string {
	var lines []string
	for _, word := range strings.Fields(text) {
		switch last := len(lines) - 1; {
		case last < 0:
			lines = append(lines, prefix+word)
		case utf8.RuneCountInString(lines[last]+" "+word) > helpWidth:
			lines = append(lines, indent+word)
		default:
			lines[last] += " " + word
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
