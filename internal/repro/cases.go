// Package repro shows each historic bug failing with its expected check, and the fixed controller passing.
package repro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/repro/scenarios"
)

// symptom is a check that must be violated in a given step, counting executed steps from 1.
type symptom struct {
	anyOf []string
	// step is 0 for a race, which has no moment of its own.
	step int
	// orSettling also accepts the settling that follows the last step, where a deadline may fall in either.
	orSettling bool
}

type reproduction struct {
	scenario string
	symptoms []symptom
}

func at(step int, checks ...string) symptom { return symptom{anyOf: checks, step: step} }

func reproductions(countsDescriptors bool) map[string]reproduction {
	leaks := []symptom{at(5, check.WatchLeak), at(25, check.GoroutineLeak)}
	if countsDescriptors {
		leaks = append(leaks, at(25, check.FDLeak))
	}
	return map[string]reproduction{
		"executor-dedup":       {"readd", []symptom{at(6, check.NotServed)}},
		"informer-leak":        {"churn", leaks},
		"stale-routes":         {"leave", []symptom{at(4, check.StaleOutput)}},
		"resolver-stale":       {"readd", []symptom{at(6, check.NotServed)}},
		"serial-dispatch":      {"slow-executor", []symptom{at(4, check.NotServed)}},
		"stuck-failed":         {"outage-at-join", []symptom{at(5, check.NotServed)}},
		"track-only":           {"leave", []symptom{at(4, check.WatchLeak), at(4, check.StaleOutput)}},
		"stale-function-cache": {"call-then-leave", []symptom{{anyOf: []string{check.TrafficAfterLeave}, step: 4, orSettling: true}}},
		"unlocked-maps":        {"busy-churn", []symptom{at(0, check.DataRace, check.Crash)}},
	}
}

func (r reproduction) load() (*scenario.Scenario, error) {
	file := r.scenario + ".yaml"
	data, err := scenarios.Files.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return scenario.Parse(scenarios.Dir+file, data)
}

// missing describes the first symptom that the result lacks. Any other failure is no reproduction.
func (r reproduction) missing(res result.Scenario) string {
	for _, s := range r.symptoms {
		if !slices.ContainsFunc(res.Violations, s.isShownBy) {
			if s.step == 0 {
				return fmt.Sprintf("no %s", s.anyOf[0])
			}
			return fmt.Sprintf("no %s at step %d", s.anyOf[0], s.step)
		}
	}
	return ""
}

func (s symptom) isShownBy(v result.Violation) bool {
	if v.Check == check.Crash && !strings.Contains(v.Message, "concurrent map") {
		return false
	}
	return slices.Contains(s.anyOf, v.Check) && (s.step == 0 || v.Step == s.step || s.orSettling && v.Step == s.step+1)
}
