package result

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Identity is the typed evidence that tells a finding from the others of its check and process. It holds no part of a
// message, and nothing that differs between runs, machines or builds. Each check fills in the fields that it knows.
type Identity struct {
	Probe string `json:"probe,omitempty"`
	// Resource is a Kubernetes resource or, for a leak, the kind of thing that is leaked.
	Resource string `json:"resource,omitempty"`
	// Object is a name within Resource, a URL's path, or what holds a deletion.
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
	// Trigger lists what led to the violation, such as "update, watch gap".
	Trigger string `json:"trigger,omitempty"`
	// Exception is the type of a panic or an uncaught exception, and Frame the function that is to blame.
	Exception string `json:"exception,omitempty"`
	Frame     string `json:"frame,omitempty"`
}

func (i Identity) parts() []string {
	parts := []string{i.Probe, i.Resource, i.Object, i.Field, i.Trigger, i.Exception, i.Frame}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

// String lists the evidence for a person.
func (i Identity) String() string {
	if i.Probe != "" {
		i.Probe = "probe " + i.Probe
	}
	return strings.Join(i.parts(), "; ")
}

// FindingID names a finding. Users store it in their waivers, so a change to what goes into it breaks their gates.
func FindingID(check, process string, identity Identity) string {
	return fmt.Sprintf("%s-%.3x", check, sha256.Sum256([]byte(check+"\x00"+process+"\x00"+strings.Join(identity.parts(), "\x00"))))
}

var findingID = regexp.MustCompile(`^(.+)-[0-9a-f]{6}$`)

// CheckOfFinding returns the check in a finding's ID, or "" if the text is no such ID.
func CheckOfFinding(id string) string {
	if match := findingID.FindStringSubmatch(id); match != nil {
		return match[1]
	}
	return ""
}
