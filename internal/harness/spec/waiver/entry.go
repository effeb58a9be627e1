// Package waiver writes the waivers of findings: as a line to paste, or straight into a subject file.
package waiver

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// DefaultReason is for a waiver whose user has given none yet.
const DefaultReason = "not fixed yet"

// Entry is an item of a subject file's waive list. It has a Check and a Process only in place of a Finding.
type Entry struct {
	Finding   string   `yaml:"finding,omitempty" json:"finding,omitempty"`
	Check     string   `yaml:"check,omitempty" json:"check,omitempty"`
	Process   string   `yaml:"process,omitempty" json:"process,omitempty"`
	Scenarios []string `yaml:"scenarios" json:"scenarios"`
	Reason    string   `yaml:"reason" json:"reason"`
}

// Of returns the waiver that excuses a finding in the scenarios in which it was seen, and nothing else.
func Of(f result.Finding, reason string) Entry {
	if f.ID == "" {
		return Entry{Check: f.Check, Process: f.Process, Scenarios: f.Scenarios, Reason: reason}
	}
	return Entry{Finding: f.ID, Scenarios: f.Scenarios, Reason: reason}
}

// YAML is the entry on one line.
func (e Entry) YAML() string { return flowYAML(e) }

// flowYAML writes strings, and lists and structs of them, so that they can stand within brackets.
func flowYAML(value any) string {
	var list yaml.Node
	_ = list.Encode([]any{value}) // Such values can always be encoded.
	list.Style = yaml.FlowStyle
	text, _ := yaml.Marshal(&list)
	return strings.TrimSuffix(strings.TrimPrefix(string(text), "["), "]\n")
}

func compactJSON(value any) string {
	text, _ := json.Marshal(value) // As above.
	return string(text)
}
