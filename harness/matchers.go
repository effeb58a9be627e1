package harness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"

	checks "github.com/kubechurn/kubechurn/internal/harness/check"
)

// Pass is a Gomega matcher for a *Result that passed. One that is inconclusive or skipped did not.
func Pass() types.GomegaMatcher {
	return matcher{"pass", func(r *Result) (bool, error) { return r.Verdict == Passed, nil }}
}

// Violate is a Gomega matcher for a *Result that violates the check. A result without full evidence on that check
// satisfies neither it nor its negation: the check had nothing to judge, could not see some process, or the scenario was
// cut short. Neither does a check that does not exist.
func Violate(check string) types.GomegaMatcher {
	return matcher{"violate " + check, func(r *Result) (bool, error) {
		if !slices.Contains(checks.IDs(), check) {
			return false, fmt.Errorf("there is no check %q, only %s", check, strings.Join(checks.IDs(), ", "))
		}
		if slices.ContainsFunc(r.Violations, func(v Violation) bool { return v.Check == check }) {
			return true, nil
		}
		if r.Verdict != Passed && r.Verdict != Failed {
			return false, fmt.Errorf("the scenario gives no evidence on %s:\n%s", check, r)
		}
		if r.cutShort {
			return false, fmt.Errorf("the scenario was cut short, and gives no evidence on %s:\n%s", check, r)
		}
		if why := r.NotChecked[check]; why != "" {
			return false, fmt.Errorf("%s was not checked: %s\n%s", check, why, r)
		}
		return false, nil
	}}
}

type matcher struct {
	verb  string
	holds func(*Result) (bool, error)
}

func (m matcher) Match(actual any) (bool, error) {
	r, isResult := actual.(*Result)
	if !isResult || r == nil {
		return false, fmt.Errorf("want a *harness.Result, got %#v", actual)
	}
	return m.holds(r)
}

func (m matcher) FailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario to %s:\n%v", m.verb, actual)
}

func (m matcher) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("Expected the scenario not to %s:\n%v", m.verb, actual)
}
