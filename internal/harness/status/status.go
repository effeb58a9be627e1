// Package status reads an object's status by the conventions that most controllers share.
package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// readyTypes are the conditions that say that the work is done. Of several, the first counts.
var readyTypes = []string{"Ready", "Synced", "Reconciled", "ReconcileSuccess", "Succeeded", "Available"}

// trouble matches the type of a condition, a reason or a phase that tells of a failure.
var trouble = regexp.MustCompile(`(?i)fail|error|degraded|stalled|conflict|backoff`)

// denial matches the types that name a failure only to deny it, such as NoErrors.
var denial = regexp.MustCompile(`^(No|Not|Without)[A-Z]|(?i)failover|tolera`)

type condition struct {
	kind, status, reason string
	// generation is 0 if the condition names none.
	generation int64
}

// Status is what an object says of itself.
type Status struct {
	fields     map[string]any
	conditions []condition
	generation int64
}

// Of reads the status of an object.
func Of(object *unstructured.Unstructured) Status {
	s := Status{generation: object.GetGeneration()}
	s.fields, _ = object.Object["status"].(map[string]any)
	listed, _ := s.fields["conditions"].([]any)
	for _, item := range listed {
		var c condition
		fields, _ := item.(map[string]any)
		c.kind, _ = fields["type"].(string)
		c.status, _ = fields["status"].(string)
		c.reason, _ = fields["reason"].(string)
		c.generation, _ = fields["observedGeneration"].(int64)
		s.conditions = append(s.conditions, c)
	}
	return s
}

func (s Status) is(kind, status string) bool {
	return slices.ContainsFunc(s.conditions, func(c condition) bool { return c.kind == kind && c.status == status })
}

func (s Status) readiness() (ready condition) {
	for _, kind := range readyTypes {
		if at := slices.IndexFunc(s.conditions, func(c condition) bool { return c.kind == kind }); at >= 0 {
			return s.conditions[at]
		}
	}
	return ready
}

// ReadyAs returns the condition by which the object says that it is ready, or "" if it does not, or takes that back in
// another condition.
func (s Status) ReadyAs() string {
	ready := s.readiness()
	isUnderWay := s.is("Reconciling", "True") || ready.kind != "Ready" && s.is("Progressing", "True")
	if ready.status != "True" || isUnderWay || s.IsTroubled() {
		return ""
	}
	return ready.kind
}

// ObservedGeneration returns the generation that the status is about, or 0 if it does not say.
func (s Status) ObservedGeneration() int64 {
	if generation := s.readiness().generation; generation != 0 {
		return generation
	}
	generation, _ := s.fields["observedGeneration"].(int64)
	return generation
}

// IsCurrent reports whether the status is known to be about the object's present generation.
func (s Status) IsCurrent() bool { return max(s.ObservedGeneration(), 1) == s.generation }

// IsBehind reports whether the status names generations, and only earlier ones.
func (s Status) IsBehind() bool {
	ofWhole, _ := s.fields["observedGeneration"].(int64)
	latest := max(ofWhole, s.ObservedGeneration())
	return latest != 0 && latest < s.generation
}

// DescribeGenerations says which generation the status should name, and which it does.
func (s Status) DescribeGenerations() (want, saw string) {
	return fmt.Sprint("observedGeneration ", s.generation), fmt.Sprint(s.ObservedGeneration())
}

// DescribeConditions is such as "Ready=False, Degraded=True".
func (s Status) DescribeConditions() string {
	var texts []string
	for _, c := range s.conditions {
		texts = append(texts, c.kind+"="+c.status)
	}
	return cmp.Or(strings.Join(texts, ", "), "no condition")
}

// HasReadiness reports whether the status has a condition by which it can say that the work is done.
func (s Status) HasReadiness() bool { return s.readiness().kind != "" }

// Troubles returns the conditions that are true and name a failure, such as Degraded.
func (s Status) Troubles() (kinds []string) {
	for _, c := range s.conditions {
		if c.status == "True" && trouble.MatchString(c.kind) && !denial.MatchString(c.kind) {
			kinds = append(kinds, c.kind)
		}
	}
	return kinds
}

// IsTroubled reports whether the status tells of a failure, or says that the work is not done.
func (s Status) IsTroubled() bool {
	return s.HasFailed() || slices.ContainsFunc(readyTypes, func(kind string) bool { return s.is(kind, "False") })
}

// HasFailed reports whether the status tells of a failure.
func (s Status) HasFailed() bool {
	for _, key := range []string{"phase", "state", "status"} {
		if text, _ := s.fields[key].(string); trouble.MatchString(text) {
			return true
		}
	}
	failed, _ := s.fields["failed"].(int64)
	return failed > 0 || len(s.Troubles()) > 0 || s.HasEnded() || slices.ContainsFunc(s.conditions, func(c condition) bool {
		return c.status == "False" && trouble.MatchString(c.reason) && !trouble.MatchString(c.kind) && !denial.MatchString(c.reason)
	})
}

// HasEnded reports whether the status says, as that of a Job would, that the work has failed and will not be tried again.
func (s Status) HasEnded() bool {
	phase, _ := s.fields["phase"].(string)
	isOver := s.fields["completionTime"] != nil || s.fields["completionTimestamp"] != nil
	return s.is("Failed", "True") || s.is("Stalled", "True") || s.is("Succeeded", "False") || isOver && trouble.MatchString(phase)
}
