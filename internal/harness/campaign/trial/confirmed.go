package trial

import (
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// Confirmed holds the findings that extra runs have already confirmed, so that other scenarios can skip those runs.
// These are growth that continued through a longer run, and crashes that were the same in every rerun. A nil Confirmed
// is empty.
type Confirmed struct{ findings sync.Map }

// add stores the findings that both runs had. One that only the longer run showed is not stored, so each scenario still
// gets its own longer run for it.
func (c *Confirmed) add(first, longer []result.Violation) {
	for _, v := range longer {
		if c != nil && hasFinding(first, v) {
			c.findings.Store(v.Finding, true)
		}
	}
}

func (c *Confirmed) hasAll(violations []result.Violation) bool {
	return c != nil && !slices.ContainsFunc(violations, func(v result.Violation) bool {
		_, found := c.findings.Load(v.Finding)
		return !found
	})
}
