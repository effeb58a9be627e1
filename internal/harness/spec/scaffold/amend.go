package scaffold

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/userfile"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Draft is a subject file to which a probe is being added. It edits the text, so that all else stays as it was typed.
type Draft struct {
	Path    string
	Subject *subject.Subject

	sample Sample
	// placeholder is the probe of the template.
	placeholder string
}

var (
	// everyoneJoins matches the template's `join: {}`, with the TODO comment above it if that is still there.
	everyoneJoins = regexp.MustCompile(`(?m)^(?:  # TODO: say what makes a namespace a tenant.*\n(?:  #   join.*\n)*)?  join: \{\}`)
	probesKey     = regexp.MustCompile(`(?m)^ +probes: *(?:#.*)?\r?\n((?: *(?:#.*)?\r?\n)*)( *)- `)
)

// OpenDraft reads the subject file in dir. If the file has `join: {}` and the sample's Namespace has labels, those
// labels become the join.
func OpenDraft(dir string, sample Sample) (*Draft, error) {
	p := inspect(dir)
	d := &Draft{Path: filepath.Join(dir, FileName), sample: sample, placeholder: p.render("placeholder")}
	data, err := yamlfile.ReadFile(d.Path, yamlfile.MaxFileSize)
	if err != nil {
		return nil, err
	}
	d.Subject, err = d.parse(d.withJoin(string(data)))
	return d, err
}

func (d *Draft) parse(text string) (*subject.Subject, error) {
	return subject.Parse(d.Path, filepath.Dir(d.Path), []byte(text))
}

// withJoin replaces the template's join by the sample's labels, and removes its TODO. For a sample without labels it
// keeps {}, which is right if the sample gets served.
func (d *Draft) withJoin(text string) string {
	join := "{}"
	if len(d.sample.Labels) > 0 {
		join = "{labels: " + yamlfile.Inline(d.sample.Labels) + "}"
	}
	return everyoneJoins.ReplaceAllLiteralString(text, "  join: "+join)
}

// probeEntry is a probe as a file has it.
type probeEntry struct {
	Name          string                `file:"name"`
	Apply         []scenario.Object     `file:"apply"`
	Poke          []scenario.Object     `file:"poke"`
	Expect        []subject.Expectation `file:"expect,single"`
	GoneAfter     []string              `file:"goneAfter"`
	RestoredAfter []scenario.Harm       `file:"restoredAfter"`
	Changes       []subject.Change      `file:"changes"`
}

// Add saves the file with the probe in place of the template's, or else before the user's own. It starts from the file
// as it is now, since learning the probe takes long enough for the user to edit it. An error shows the probe.
func (d *Draft) Add(probe subject.Probe) error {
	entry := probeEntry{Name: probe.Name, Apply: probe.Apply, Poke: probe.Poke, Expect: probe.Expectations(), RestoredAfter: probe.RestoredAfter, Changes: probe.Changes}
	if probe.GoneAfterLeave {
		entry.GoneAfter = append(entry.GoneAfter, "leave")
	}
	if probe.GoneAfterDelete {
		entry.GoneAfter = append(entry.GoneAfter, "delete")
	}
	err := userfile.Update(d.Path, func(content []byte) ([]byte, error) {
		text, err := d.withProbe(d.withJoin(string(content)), entry)
		return []byte(text), err
	})
	if err != nil {
		return fmt.Errorf("%w\nThe probe was not saved. Add it yourself:\n%s", err, listItem(4, entry))
	}
	return nil
}

func (d *Draft) withProbe(text string, entry probeEntry) (string, error) {
	current, err := d.parse(text)
	if err != nil {
		return "", err
	}
	lines := strings.NewReplacer()
	if strings.Contains(text, "\r\n") {
		lines = strings.NewReplacer("\n", "\r\n")
	}
	var amended string
	if before, after, isUntouched := strings.Cut(text, lines.Replace(d.placeholder)); isUntouched {
		amended = before + lines.Replace(listItem(4, entry)+"\n") + after
	} else if at := probesKey.FindStringSubmatchIndex(text); at != nil {
		for n, name := 2, entry.Name; hasProbe(current, entry.Name); n++ {
			entry.Name = fmt.Sprint(name, "-", n)
		}
		amended = text[:at[2]] + lines.Replace(listItem(at[5]-at[4], entry)+"\n") + text[at[2]:]
	} else {
		return "", errors.New(d.Path + ": its probes are no list with a line for each, in UTF-8")
	}
	_, err = d.parse(amended)
	return amended, err
}

func hasProbe(s *subject.Subject, name string) bool {
	return slices.ContainsFunc(s.Tenant.Probes, func(p subject.Probe) bool { return strings.EqualFold(p.Name, name) })
}
