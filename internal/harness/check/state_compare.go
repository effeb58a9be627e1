package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// difference is one way in which an end state differs from that of the baseline runs, which had no faults.
type difference struct {
	result.Identity
	text string
}

// compare finds the differences between an end state and the baseline runs. It looks only at what all those runs agree
// on.
func compare(census *history.Census, baseline history.Baseline) (compared bool, differences []difference) {
	namespace, faultFree, countDiffers := census.Namespace, baseline.FaultFreeStates, map[string]bool{}
	if len(faultFree) == 0 || slices.ContainsFunc(faultFree, func(state history.EndState) bool { return state[namespace] == nil }) {
		return false, nil
	}
	var baselines []history.Contents
	for _, contents := range baseline.FaultFreeContents {
		baselines = append(baselines, contents[namespace])
	}
	first := faultFree[0][namespace]
	resources := slices.AppendSeq(slices.Collect(maps.Keys(census.Counts)), maps.Keys(first))
	slices.Sort(resources)
	for _, resource := range slices.Compact(resources) {
		got, want := census.Counts[resource], first[resource]
		countDiffers[resource] = got != want
		if slices.ContainsFunc(faultFree, func(state history.EndState) bool { return state[namespace][resource] != want }) {
			continue
		}
		if compared = true; got != want {
			d := difference{result.Identity{Resource: resource, Trigger: "more"}, fmt.Sprintf("%s: %d after faults, %d without", resource, got, want)}
			if got < want {
				d.Trigger = "fewer"
			}
			if len(baselines) > 0 {
				d.text += diffOfObjects(census.Objects, baselines[0].Objects, resource)
			}
			differences = append(differences, d)
		}
	}
	if len(baselines) == 0 {
		return compared, differences
	}
	hasFields, ofFields := compareFields(census.Contents, baselines, countDiffers)
	return compared || hasFields && namespace != "", slices.Concat(differences, ofFields, compareCreatesAndDeletes(census.Lives, baselines), compareCommands(census.Commands, baselines))
}

// compareFields compares the digests of fields. It skips the resources whose counts differ, since all their fields
// differ then.
func compareFields(contents history.Contents, baselines []history.Contents, countDiffers map[string]bool) (compared bool, differences []difference) {
	fields := contents.Fields
	resourceOf := func(field string) string { return strings.SplitN(field, " ", 2)[0] }
	// An extra field means nothing in a resource whose field names vary between baseline runs. Nor does it in a status,
	// which may record a past failure.
	hasVaryingNames := map[string]bool{}
	for _, run := range baselines {
		for field := range run.Fields {
			if slices.ContainsFunc(baselines, func(other history.Contents) bool { return other.Fields[field] == "" }) {
				hasVaryingNames[resourceOf(field)] = true
			}
		}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(fields)), maps.Keys(baselines[0].Fields))
	slices.Sort(names)
	for _, field := range slices.Compact(names) {
		got, want := fields[field], baselines[0].Fields[field]
		if countDiffers[resourceOf(field)] || want == "" && (hasVaryingNames[resourceOf(field)] || strings.Contains(field, " .status.")) ||
			slices.ContainsFunc(baselines, func(run history.Contents) bool { return run.Fields[field] != want }) {
			continue
		}
		if compared = true; got == want {
			continue
		}
		// how is part of the finding's ID, and must not change.
		how, text := "other values", "has other values after faults than without"
		if got == "" {
			how, text = "missing", "is missing after faults"
		} else if want == "" {
			how, text = "only", "is there only after faults"
		}
		resource, path, _ := strings.Cut(field, " ")
		differences = append(differences, difference{
			result.Identity{Resource: resource, Field: path, Trigger: how}, cmp.Or(diffOfField(contents.Objects, baselines[0].Objects, field), field+" "+text),
		})
	}
	return compared, differences
}

// compareCreatesAndDeletes finds the objects that were created or deleted more often than without faults. Fewer times
// are allowed, since a subject that is held up may skip a state.
func compareCreatesAndDeletes(lives map[string]history.Life, baselines []history.Contents) (differences []difference) {
	for _, object := range slices.Sorted(maps.Keys(lives)) {
		got, want := lives[object], baselines[0].Lives[object]
		agreed := !slices.ContainsFunc(baselines, func(run history.Contents) bool { return run.Lives[object] != want })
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

// compareCommands finds the commands that were run in fewer Pods than without faults. More are allowed, since a subject
// may rightly look into a Pod after a failure.
func compareCommands(commands map[string]history.Command, baselines []history.Contents) (differences []difference) {
	for key, want := range baselines[0].Commands {
		agreed := !slices.ContainsFunc(baselines, func(run history.Contents) bool { return run.Commands[key].Pods != want.Pods })
		if got := commands[key].Pods; agreed && got < want.Pods {
			differences = append(differences, difference{
				result.Identity{Resource: "pods/exec", Object: want.Role, Trigger: "not run"},
				fmt.Sprintf("%s was run in %d of the Pods %s after faults, and in %d without", cmp.Or(want.Line, "a command"), got, want.Role, want.Pods),
			})
		}
	}
	slices.SortFunc(differences, func(a, b difference) int { return cmp.Compare(a.text, b.text) })
	return differences
}
