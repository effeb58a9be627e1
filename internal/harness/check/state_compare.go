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

// comparison sets the end state of one namespace beside those of the baseline runs. It looks only at what all those runs
// agree on.
type comparison struct {
	route
	wording
	got       history.Contents
	baselines []history.Contents
	varying   []string
	// compared means that there was something to compare.
	compared    bool
	differences []difference
}

func compare(census *history.Census, h *history.History) (compared bool, differences []difference) {
	namespace, faultFree := census.Namespace, h.FaultFreeStates
	if len(faultFree) == 0 || slices.ContainsFunc(faultFree, func(state history.EndState) bool { return state[namespace] == nil }) {
		return false, nil
	}
	c := comparison{route: routeOf(h), wording: wordingFor(h), got: census.Contents}
	for _, contents := range h.FaultFreeContents {
		c.baselines = append(c.baselines, contents[namespace])
	}
	if len(c.baselines) == 1 {
		c.varying = h.VaryingFields
	}
	countDiffers := c.compareCounts(census, faultFree)
	if len(c.baselines) == 0 {
		return c.compared, c.differences
	}
	hasCounts := c.compared
	c.compareFields(func(of history.Contents) (map[string]string, []history.ObjectContents) { return of.Fields, of.Objects }, countDiffers)
	c.compareEdited()
	c.compareTroubles()
	if !h.CreatedSo && !c.podsFailed {
		c.compareCreatesAndDeletes()
	}
	if !c.otherInputs && !c.podsFailed {
		c.compareCommands()
	}
	return hasCounts || c.compared && namespace != "", c.differences
}

func (c *comparison) add(identity result.Identity, text string) {
	c.differences = append(c.differences, difference{identity, text})
}

func (c *comparison) compareCounts(census *history.Census, faultFree []history.EndState) (countDiffers map[string]bool) {
	countDiffers = map[string]bool{}
	first := faultFree[0][census.Namespace]
	for _, resource := range keysOf(census.Counts, first) {
		got, want := census.Counts[resource], first[resource]
		countDiffers[resource] = got != want
		// A controller may keep the claims of replicas that it once had.
		if c.otherInputs && resource == history.Claims ||
			slices.ContainsFunc(faultFree, func(state history.EndState) bool { return state[census.Namespace][resource] != want }) {
			continue
		}
		if c.compared = true; got == want {
			continue
		}
		how, text := "more", fmt.Sprintf("%s: %d %s, %d %s", resource, got, c.here, want, c.there)
		if got < want {
			how = "fewer"
		}
		if len(c.baselines) > 0 {
			text += c.diffOfObjects(c.got.Objects, c.baselines[0].Objects, resource)
		}
		c.add(result.Identity{Resource: resource, Trigger: how}, text)
	}
	return countDiffers
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

// compareFields compares the digests of the fields that choose picks. countDiffers has an entry for each resource of which
// the subject made objects, and is nil for the objects of others. Where the counts differ all fields do, so it skips those.
func (c *comparison) compareFields(choose func(history.Contents) (map[string]string, []history.ObjectContents), countDiffers map[string]bool) {
	resourceOf := func(field string) string { return strings.SplitN(field, " ", 2)[0] }
	var runs []map[string]string
	for _, baseline := range c.baselines {
		fields, _ := choose(baseline)
		runs = append(runs, fields)
	}
	// An extra field means nothing in a resource whose field names vary between baseline runs. Nor does it in a status,
	// which may record a past failure.
	hasVaryingNames := map[string]bool{}
	for _, run := range runs {
		for field := range run {
			if slices.ContainsFunc(runs, func(other map[string]string) bool { return other[field] == "" }) {
				hasVaryingNames[resourceOf(field)] = true
			}
		}
	}
	fields, objects := choose(c.got)
	_, baselineObjects := choose(c.baselines[0])
	for _, field := range keysOf(fields, runs[0]) {
		got, want := fields[field], runs[0][field]
		// A time, such as that of a restart, tells of the way there. So does how an input is spelt, which changes whenever
		// the subject writes it back.
		_, isCounted := countDiffers[resourceOf(field)]
		isOfInput := countDiffers != nil && !isCounted && !history.IsOfStatus(field)
		tellsOfTheWay := c.otherInputs && (c.got.Stamps[field] || c.baselines[0].Stamps[field] || isOfInput)
		varies := slices.Contains(c.varying, field) && got != "" && want != "" || slices.ContainsFunc(runs, func(run map[string]string) bool { return run[field] != want })
		if tellsOfTheWay || varies || countDiffers[resourceOf(field)] || want == "" && (hasVaryingNames[resourceOf(field)] || history.IsOfStatus(field)) {
			continue
		}
		if c.compared = true; got == want {
			continue
		}
		// how is part of the finding's ID, and must not change.
		how, text := "other values", "has other values "+c.here+" than "+c.there
		if got == "" {
			how, text = "missing", "is missing "+c.here
		} else if want == "" {
			how, text = "only", "is there only "+c.here
		}
		resource, path, _ := strings.Cut(field, " ")
		c.add(result.Identity{Resource: resource, Field: path, Trigger: how}, cmp.Or(c.diffOfField(objects, baselineObjects, field), field+" "+text))
	}
}

// compareEdited compares each of the others' objects with its counterpart. How many of them there are is not the
// subject's doing.
func (c *comparison) compareEdited() {
	for _, key := range slices.Sorted(maps.Keys(c.got.Edited)) {
		if slices.ContainsFunc(c.baselines, func(run history.Contents) bool { return run.Edited[key] == nil }) {
			continue
		}
		c.compareFields(func(of history.Contents) (map[string]string, []history.ObjectContents) {
			return of.Edited[key], slices.DeleteFunc(slices.Clone(of.EditedObjects), func(o history.ObjectContents) bool { return o.Resource+" "+o.Role != key })
		}, nil)
	}
}

// compareTroubles finds the conditions that tell of a failure, and that the baseline runs do not have at all. Those that
// they have with another value are fields like any other.
func (c *comparison) compareTroubles() {
	for _, condition := range slices.Sorted(maps.Keys(c.got.Troubles)) {
		if !slices.ContainsFunc(c.baselines, func(run history.Contents) bool {
			return run.Troubles[condition] || run.Fields[condition+".status"] != ""
		}) {
			resource, path, _ := strings.Cut(condition, " ")
			c.add(result.Identity{Resource: resource, Field: path, Trigger: "only"}, fmt.Sprintf("%s is True %s, and is not there %s", condition, c.here, c.there))
		}
	}
}

// compareCreatesAndDeletes finds the objects that were created or deleted more often than without faults. Fewer times
// are allowed, since a subject that is held up may skip a state.
func (c *comparison) compareCreatesAndDeletes() {
	for _, object := range slices.Sorted(maps.Keys(c.got.Lives)) {
		resource, name, _ := strings.Cut(object, " ")
		got := c.got.Lives[object]
		want, isKnown := c.baselines[0].Lives[object]
		agreed := isKnown && !slices.ContainsFunc(c.baselines, func(run history.Contents) bool { return run.Lives[object] != want })
		moreCreates, moreDeletes := got.Creates > want.Creates, got.Deletes > want.Deletes
		isMadeAgain := moreCreates || moreDeletes
		switch {
		case want.Creates == 0:
			// Another makes it, so only a first delete shows.
			isMadeAgain = moreDeletes && want.Deletes == 0
		case (c.oldView && c.skewed || c.readLive[resource]) && !history.HoldsData(resource):
			// An old input beside a fresh result makes any controller replace that result.
			isMadeAgain = false
		case c.behind:
			// A cache that is behind rightly leads to a second delete of what is going, or a create of what is then collected.
			isMadeAgain = moreCreates && moreDeletes
		}
		if agreed && isMadeAgain {
			c.add(result.Identity{Resource: resource, Object: name, Trigger: madeAgain},
				fmt.Sprintf("%s: %d creates and %d deletes after faults, %d and %d without", object, got.Creates, got.Deletes, want.Creates, want.Deletes))
		}
	}
}

const madeAgain = "made again"

// compareCommands finds the commands that were run in fewer Pods than without faults. More are allowed, since a subject
// may rightly look into a Pod after a failure.
func (c *comparison) compareCommands() {
	var differences []difference
	for key, want := range c.baselines[0].Commands {
		agreed := !slices.ContainsFunc(c.baselines, func(run history.Contents) bool { return run.Commands[key].Pods != want.Pods })
		if got := c.got.Commands[key].Pods; agreed && got < want.Pods {
			differences = append(differences, difference{
				result.Identity{Resource: "pods/exec", Object: want.Role, Trigger: "not run"},
				fmt.Sprintf("%s was run in %d of the Pods %s after faults, and in %d without", cmp.Or(want.Line, "a command"), got, want.Role, want.Pods),
			})
		}
	}
	slices.SortFunc(differences, func(a, b difference) int { return cmp.Compare(a.text, b.text) })
	c.differences = append(c.differences, differences...)
}
