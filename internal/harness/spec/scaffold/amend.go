package scaffold

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Draft is a subject file to which a probe is being added. It edits the text, so that all else stays as it was typed.
type Draft struct {
	Path    string
	Subject *subject.Subject
	// MainPackage is the Go package that the first process is probably built from, or "".
	MainPackage string

	text, newline, placeholder string
}

var (
	// everyoneJoins is the template's, with its advice if that is still there.
	everyoneJoins = regexp.MustCompile(`(?m)^(?:  # TODO: say what makes a namespace a tenant.*\n(?:  #   join.*\n)*)?  join: \{\}`)
	probesKey     = regexp.MustCompile(`(?m)^ +probes: *(?:#.*)?\r?\n((?: *(?:#.*)?\r?\n)*)( *)- `)
)

// OpenDraft reads the subject file in dir. If that makes every namespace a tenant, the sample's labels do instead.
func OpenDraft(dir string, sample Sample) (*Draft, error) {
	p := inspect(dir)
	d := &Draft{Path: filepath.Join(dir, FileName), MainPackage: p.MainPackage, newline: "\n"}
	data, err := yamlfile.ReadFile(d.Path, yamlfile.MaxFileSize)
	if err != nil {
		return nil, err
	}
	if d.text = string(data); strings.Contains(d.text, "\r\n") {
		d.newline = "\r\n"
	}
	if d.placeholder = d.lines(p.render("placeholder")); len(sample.Labels) > 0 {
		d.text = everyoneJoins.ReplaceAllLiteralString(d.text, "  join: {labels: "+yamlfile.Inline(sample.Labels)+"}")
	}
	d.Subject, err = subject.Parse(d.Path, dir, []byte(d.text))
	return d, err
}

func (d *Draft) lines(text string) string { return strings.ReplaceAll(text, "\n", d.newline) }

// probeEntry is a probe as a file has it.
type probeEntry struct {
	Name          string              `file:"name"`
	Apply         []scenario.Object   `file:"apply"`
	Expect        subject.ProbeExpect `file:"expect"`
	GoneAfter     []string            `file:"goneAfter"`
	RestoredAfter []scenario.Harm     `file:"restoredAfter"`
}

// Add saves the file with the probe in place of the template's, or else before the user's own.
func (d *Draft) Add(probe subject.Probe) error {
	entry := probeEntry{Name: probe.Name, Apply: probe.Apply, Expect: probe.Expect, RestoredAfter: probe.RestoredAfter}
	if probe.GoneAfterLeave {
		entry.GoneAfter = append(entry.GoneAfter, "leave")
	}
	if probe.GoneAfterDelete {
		entry.GoneAfter = append(entry.GoneAfter, "delete")
	}
	var text string
	if before, after, isUntouched := strings.Cut(d.text, d.placeholder); isUntouched {
		text = before + d.lines(listItem(4, entry)+"\n") + after
	} else if at := probesKey.FindStringSubmatchIndex(d.text); at != nil {
		for n := 2; d.hasProbe(entry.Name); n++ {
			entry.Name = fmt.Sprint(probe.Name, "-", n)
		}
		text = d.text[:at[2]] + d.lines(listItem(at[5]-at[4], entry)+"\n") + d.text[at[2]:]
	}
	if _, err := subject.Parse(d.Path, filepath.Dir(d.Path), []byte(text)); err != nil {
		return fmt.Errorf("%s was left as it is, since its probes are no list with a line for each. Add this one:\n%s", d.Path, listItem(4, entry))
	}
	return os.WriteFile(d.Path, []byte(text), 0o644)
}

func (d *Draft) hasProbe(name string) bool {
	for _, p := range d.Subject.Tenant.Probes {
		if strings.EqualFold(p.Name, name) {
			return true
		}
	}
	return false
}
