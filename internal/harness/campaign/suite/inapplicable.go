package suite

import (
	"errors"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// addInapplicable sets aside a built-in scenario that is about something which the subject does not do.
func (r *Recording) addInapplicable(position int, res result.Scenario) {
	r.Console.PassedOver(res)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inapplicable[position] = res
}

// reportInapplicable puts those scenarios in the report, once the workers have returned. If no other scenario ran,
// they are listed as skipped. Otherwise they are only named under NotApplicable, and it returns their number.
func (r *Recording) reportInapplicable() (unlisted int, err error) {
	if len(r.Results()) == 0 {
		for _, position := range slices.Sorted(maps.Keys(r.inapplicable)) {
			err = errors.Join(err, r.Add(position, r.inapplicable[position], nil))
		}
		return 0, err
	}
	r.report.NotApplicable = map[string]string{}
	for _, p := range r.inapplicable {
		r.report.NotApplicable[p.Name] = p.Reason
	}
	return len(r.inapplicable), nil
}
