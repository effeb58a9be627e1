package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// stateDiverged: after faults, a tenant has as many objects of each kind as without them.
func stateDiverged(h *history.History) []result.Violation {
	var found findings
	h.Replay(func(s *history.State, e history.Event) {
		census := e.Census
		if census == nil {
			return
		}
		var evidence []string
		for _, resource := range slices.Sorted(maps.Keys(census.FaultFree)) {
			if got, want := census.Counts[resource], census.FaultFree[resource]; got != want {
				evidence = append(evidence, fmt.Sprintf("%s: %d after faults, %d without", resource, got, want))
			}
		}
		if evidence != nil {
			found.add(s, "", result.Violation{
				Check: result.StateDiverged, Namespace: census.Namespace,
				Message:     fmt.Sprintf("%s ends with other objects than it does without faults", census.Namespace),
				Evidence:    evidence,
				LikelyCause: "a retried write is not idempotent, or interrupted work is taken for finished.",
			})
		}
	})
	return found.violations
}
