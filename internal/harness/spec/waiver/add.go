package waiver

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamledit"
)

const listKey = "waive"

// Change is what Add did for one finding.
type Change struct {
	Finding result.Finding
	// Scenarios are those that no waiver of the finding named before.
	Scenarios []string
	// IsNew means that the finding got an entry of its own.
	IsNew bool
}

// Add returns the subject file's content with the findings waived. A finding that has a waiver gets its new scenarios
// added to that. Every byte that was there stays, so the file keeps its comments and layout.
func Add(file string, content []byte, findings []result.Finding, reason string) (edited []byte, changes []Change, err error) {
	doc, err := yamledit.Parse(content)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	e := editor{doc: doc, format: flowYAML}
	if strings.EqualFold(filepath.Ext(file), ".json") {
		e.format = compactJSON
	}
	for _, f := range findings {
		change, err := e.waive(f, reason)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w: paste this under %s by hand:\n- %s", file, err, listKey, Of(f, reason).YAML())
		}
		if len(change.Scenarios) > 0 {
			changes = append(changes, change)
		}
	}
	edited, err = doc.Bytes()
	return edited, changes, err
}

type editor struct {
	doc    *yamledit.Document
	format func(any) string
}

// stored is a waiver that is in the file. Others holds the keys that narrow it further.
type stored struct {
	Finding   string         `yaml:"finding"`
	Scenarios any            `yaml:"scenarios"`
	Reason    any            `yaml:"reason"`
	Others    map[string]any `yaml:",inline"`
}

func (w stored) names(scenario string) bool {
	list, isList := w.Scenarios.([]any)
	if !isList {
		list = []any{w.Scenarios}
	}
	return w.Scenarios == nil || slices.ContainsFunc(list, func(name any) bool { return fmt.Sprint(name) == scenario })
}

func (e editor) waive(f result.Finding, reason string) (Change, error) {
	var file struct {
		Waivers []stored `yaml:"waive"`
	}
	if err := e.doc.Decode(&file); err != nil {
		return Change{}, err
	}
	change, own := Change{Finding: f, Scenarios: slices.Clone(f.Scenarios)}, -1
	for i, w := range file.Waivers {
		if strings.EqualFold(w.Finding, f.ID) && len(w.Others) == 0 {
			change.Scenarios, own = slices.DeleteFunc(change.Scenarios, w.names), i
		}
	}
	if len(change.Scenarios) == 0 {
		return change, nil
	}
	if own >= 0 {
		// A list that is an alias, or that others share through an anchor, cannot be extended. A second entry does as well.
		if err := e.extend(own, change.Scenarios); !errors.Is(err, yamledit.ErrLayout) {
			return change, err
		}
	}
	change.IsNew = true
	entry := Entry{Finding: f.ID, Scenarios: change.Scenarios, Reason: reason}
	return change, e.doc.Append([]any{listKey}, yamledit.Item{Text: e.format(entry), Comment: f.Identity.String()})
}

func (e editor) extend(position int, scenarios []string) error {
	for _, name := range scenarios {
		if err := e.doc.Append([]any{listKey, position, "scenarios"}, yamledit.Item{Text: e.format(name)}); err != nil {
			return err
		}
	}
	return nil
}
