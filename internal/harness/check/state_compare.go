package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// difference is one way in which an end state is unlike that of the runs without faults.
type difference struct {
	result.Identity
	text string
}

// compare looks only at that on which all the fault-free runs agree.
func compare(census *history.Census, baseline history.Baseline) (compared bool, differences []difference) {
	namespace, faultFree, unlike := census.Namespace, baseline.FaultFreeStates, map[string]bool{}
	if len(faultFree) == 0 || slices.ContainsFunc(faultFree, func(state history.EndState) bool { return state[namespace] == nil }) {
		return false, nil
	}
	first := faultFree[0][namespace]
	resources := slices.AppendSeq(slices.Collect(maps.Keys(census.Counts)), maps.Keys(first))
	slices.Sort(resources)
	for _, resource := range slices.Compact(resources) {
		got, want := census.Counts[resource], first[resource]
		unlike[resource] = got != want
		if slices.ContainsFunc(faultFree, func(state history.EndState) bool { return state[namespace][resource] != want }) {
			continue
		}
		if compared = true; got != want {
			d := difference{result.Identity{Resource: resource, Trigger: "more"}, fmt.Sprintf("%s: %d after faults, %d without", resource, got, want)}
			if got < want {
				d.Trigger = "fewer"
			}
			differences = append(differences, d)
		}
	}
	var twins []history.Contents
	for _, contents := range baseline.FaultFreeContents {
		twins = append(twins, contents[namespace])
	}
	if len(twins) == 0 {
		return compared, differences
	}
	hasFields, ofFields := compareFields(census.Fields, twins, unlike)
	return compared || hasFields && namespace != "", slices.Concat(differences, ofFields, compareLives(census.Lives, twins))
}

// compareFields passes over the resources of which there are more or fewer, since all their fields differ then.
func compareFields(fields map[string]string, twins []history.Contents, unlike map[string]bool) (compared bool, differences []difference) {
	resourceOf := func(field string) string { return strings.SplitN(field, " ", 2)[0] }
	// Where the names of fields vary, a new one means nothing. Nor does it in a status, which may tell of past trouble.
	hasVaryingNames := map[string]bool{}
	for _, twin := range twins {
		for field := range twin.Fields {
			if slices.ContainsFunc(twins, func(other history.Contents) bool { return other.Fields[field] == "" }) {
				hasVaryingNames[resourceOf(field)] = true
			}
		}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(fields)), maps.Keys(twins[0].Fields))
	slices.Sort(names)
	for _, field := range slices.Compact(names) {
		got, want := fields[field], twins[0].Fields[field]
		if unlike[resourceOf(field)] || want == "" && (hasVaryingNames[resourceOf(field)] || strings.Contains(field, " .status.")) ||
			slices.ContainsFunc(twins, func(twin history.Contents) bool { return twin.Fields[field] != want }) {
			continue
		}
		if compared = true; got == want {
			continue
		}
		how := "other values"
		if got == "" {
			how = "missing"
		} else if want == "" {
			how = "only"
		}
		resource, path, _ := strings.Cut(field, " ")
		differences = append(differences, difference{result.Identity{Resource: resource, Field: path, Trigger: how}, field + ": " + how + " after faults"})
	}
	return compared, differences
}

// compareLives allows for fewer creates and deletes, since a subject that is held up may skip a state.
func compareLives(lives map[string]history.Life, twins []history.Contents) (differences []difference) {
	for _, object := range slices.Sorted(maps.Keys(lives)) {
		got, want := lives[object], twins[0].Lives[object]
		agreed := !slices.ContainsFunc(twins, func(twin history.Contents) bool { return twin.Lives[object] != want })
		if agreed && want.Creates > 0 && (got.Creates > want.Creates || got.Deletes > want.Deletes) {
			resource, name, _ := strings.Cut(object, " ")
			differences = append(differences, difference{
				result.Identity{Resource: resource, Object: name, Trigger: "made again"},
				fmt.Sprintf("%s: %d creates and %d deletes after faults, %d and %d without", object, got.Creates, got.Deletes, want.Creates, want.Deletes),
			})
		}
	}
	return differences
}
