package suite

import (
	"errors"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// passedOver is a built-in scenario that is about something which the subject does not do.
type passedOver struct {
	result.Scenario
	// isAnothers means that it was written for another subject, and is not worth a mention.
	isAnothers bool
}

func (r *Recording) passOver(position int, res result.Scenario, isAnothers bool) {
	r.Console.PassedOver(res)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.passedOver[position] = passedOver{res, isAnothers}
}

// accountForPassedOver runs once the workers have returned. It lists those scenarios as skipped only if there is
// nothing else to show, and returns how many it did not.
func (r *Recording) accountForPassedOver() (unlisted int, err error) {
	if len(r.Results()) == 0 {
		for _, position := range slices.Sorted(maps.Keys(r.passedOver)) {
			err = errors.Join(err, r.Add(position, r.passedOver[position].Scenario, nil))
		}
		return 0, err
	}
	r.report.NotApplicable = map[string]string{}
	for _, p := range r.passedOver {
		if !p.isAnothers {
			r.report.NotApplicable[p.Name] = p.Reason
		}
	}
	return len(r.passedOver), nil
}
