// Package check judges a history. Each check is a function of the history alone, and knows no controller.
package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// maxEvidence bounds the lines under one violation.
const maxEvidence = 24

// All applies every check and returns the violations in the order in which they happened.
func All(h *history.History) []result.Violation {
	var violations []result.Violation
	for _, check := range []func(*history.History) []result.Violation{
		unmetOutcomes, watchLeak, duplicateWatch, trafficAfterLeave, goroutineLeak, fdLeak,
		metricLeak, hotLoop, processFailures, stateDiverged,
	} {
		violations = append(violations, check(h)...)
	}
	slices.SortStableFunc(violations, func(a, b result.Violation) int { return cmp.Compare(a.AtSeconds, b.AtSeconds) })
	return violations
}

// findings keeps the first violation of each check, process, namespace and topic.
type findings struct {
	seen       map[[4]string]bool
	violations []result.Violation
}

func (f *findings) add(s *history.State, topic string, v result.Violation) {
	key := [4]string{v.Check, v.Process, v.Namespace, topic}
	if f.seen[key] {
		return
	}
	if f.seen == nil {
		f.seen = map[[4]string]bool{}
	}
	f.seen[key] = true
	v.Step, v.Line, v.AtSeconds = s.Step.Number, s.Step.Line, s.Now.Seconds()
	if extra := len(v.Evidence) - maxEvidence; extra > 0 {
		v.Evidence = append(v.Evidence[:maxEvidence:maxEvidence], fmt.Sprintf("and %d more lines", extra))
	}
	f.violations = append(f.violations, v)
}

func brief(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}

func describeRequest(r *history.Request) string {
	text := r.Verb + " " + r.GroupResource() + r.Path
	if r.Subresource != "" {
		text += "/" + r.Subresource
	}
	if r.Name != "" {
		text += " " + r.Name
	}
	return text
}
