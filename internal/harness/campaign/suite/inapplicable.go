package suite

import (
	"errors"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// passOver sets aside a built-in scenario that is about something which the subject does not do.
func (r *Recording) passOver(position int, res result.Scenario) {
	r.Console.PassedOver(res)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.passedOver[position] = res
}

// accountForPassedOver runs once the workers have returned. It lists those scenarios as skipped only if there is
// nothing else to show, and returns how many it did not.
func (r *Recording) accountForPassedOver() (unlisted int, err error) {
	if len(r.Results()) == 0 {
		for _, position := range slices.Sorted(maps.Keys(r.passedOver)) {
			err = errors.Join(err, r.Add(position, r.passedOver[position], nil))
		}
		return 0, err
	}
	r.report.NotApplicable = map[string]string{}
	for _, p := range r.passedOver {
		r.report.NotApplicable[p.Name] = p.Reason
	}
	return len(r.passedOver), nil
}
