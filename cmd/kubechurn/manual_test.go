package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/catalog"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

const checkout = "../.."

// eachPage visits every page of the manual, and the READMEs of the examples and the specimens.
func eachPage(t *testing.T, visit func(t *testing.T, path, text string)) {
	for _, pattern := range []string{"README.md", "docs/*.md", "examples/*/README.md", "internal/specimen/README.md"} {
		paths, _ := filepath.Glob(filepath.Join(checkout, pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			t.Run(strings.TrimPrefix(path, checkout+"/"), func(t *testing.T) { visit(t, path, string(text)) })
		}
	}
}

// isExample reports whether a page is about example controllers or specimens, and so no part of the manual.
func isExample(path string) bool {
	return filepath.Base(path) == "README.md" && filepath.Dir(path) != checkout
}

func TestTheManualIsShortEnoughToRead(t *testing.T) {
	const maxWords = 18_000
	words := 0
	eachPage(t, func(_ *testing.T, path, text string) {
		if !isExample(path) {
			words += len(strings.Fields(text))
		}
	})
	if words > maxWords {
		t.Errorf("README.md and docs/ have %d words, want at most %d: move details to --help, the schema or a package comment", words, maxWords)
	}
}

func TestTheManualHasASectionForEachCheck(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(checkout, "docs/checks.md"))
	if err != nil {
		t.Fatal(err)
	}
	sections := slices.Sorted(slices.Values(matches("(?m)^### `(.+)`$", string(page))))
	if !slices.Equal(sections, check.IDs()) {
		t.Errorf("docs/checks.md describes %v, want %v", sections, check.IDs())
	}
}

func matches(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func shellLines(text string) string {
	lines := append(matches("(?s)```sh\n(.*?)```", text), matches("`((?:kubechurn|make) [^`\n]+)`", text)...)
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\\\n", " ")
}

func TestTheManualsCommandsAreValid(t *testing.T) {
	makefile, err := os.ReadFile(filepath.Join(checkout, "Makefile"))
	if err != nil {
		t.Fatal(err)
	}
	placeholder := regexp.MustCompile(`(^| )[A-Z][A-Z/]*(\.\.\.)?( |$)|\$`)
	checked := 0
	eachPage(t, func(t *testing.T, _, text string) {
		lines := shellLines(text)
		for _, target := range matches(`(?m)^make (\w+)`, lines) {
			if !strings.Contains(string(makefile), "\n"+target+":") {
				t.Errorf("the Makefile has no target %s", target)
			}
		}
		for _, line := range matches(`(?m)(?:^|[ /])kubechurn ([a-z][^#|&;>\n]*)`, lines) {
			if checked++; !placeholder.MatchString(line) {
				if err := parseCommand(strings.Fields(line)); err != nil {
					t.Errorf("kubechurn %s: %v", line, err)
				}
			}
		}
	})
	if checked == 0 {
		t.Error("the manual has no commands")
	}
}

func parseCommand(words []string) error {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(words)
	if err != nil || len(rest) == 0 {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	if bug := cmd.Flags().Lookup("bug"); bug != nil && bug.Changed {
		if _, err := findBug(bug.Value.String()); err != nil {
			return err
		}
	}
	for _, name := range cmd.Flags().Args() {
		if cmd.Name() == "repro" {
			_, err = findBug(name)
		} else if cmd.Name() == "run" && !strings.ContainsAny(name, "./") {
			_, err = catalog.Resolve([]string{name})
		}
		if err != nil {
			return err
		}
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestTheManualsYAMLIsValid(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		// These two need files and earlier steps around them, which their own packages' tests supply.
		if name := filepath.Base(path); name == "subject-file.md" || name == "scenarios.md" {
			return
		}
		for _, block := range matches("(?s)```yaml\n(.*?)```", text) {
			if cited, isExcerpt := strings.CutPrefix(block, "# from "); isExcerpt {
				file, excerpt, _ := strings.Cut(cited, "\n")
				if whole, _ := os.ReadFile(filepath.Join(checkout, file)); !strings.Contains(string(whole), excerpt) {
					t.Errorf("%s does not have\n%s", file, excerpt)
				}
				continue
			}
			if steps, isFragment := strings.CutPrefix(block, "# fragment\n"); isFragment {
				block = "version: 1\nsteps:\n" + steps
			}
			var err error
			if subject.IsSubjectFile([]byte(block)) {
				_, err = subject.Parse("example.yaml", filepath.Join(checkout, "examples/kubebuilder"), []byte(block))
			} else {
				_, err = scenario.Parse("example.yaml", []byte(block))
			}
			if err != nil {
				t.Errorf("%v in\n%s", err, block)
			}
		}
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, link := range matches(`\]\(([^):]+)\)`, text) {
			file, anchor, _ := strings.Cut(link, "#")
			target := filepath.Join(filepath.Dir(path), file)
			if file == "" {
				target = path
			}
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
			}
			page, _ := os.ReadFile(target)
			heading := regexp.MustCompile("(?mi)^#+ `?" + strings.ReplaceAll(regexp.QuoteMeta(anchor), "-", "[-,. ]+") + "`?$")
			if anchor != "" && !heading.Match(page) {
				t.Errorf("%s has no such heading", link)
			}
		}
	})
}
