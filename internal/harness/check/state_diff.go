package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// The verdict of state-diverged rests on counts and digests. The functions here find the objects behind a difference,
// for its evidence. They return "" for a history that was read from a file, which has no values.

const (
	objectsNamed = 3
	longestValue = 160
)

// wording names the two sides of a comparison. here and there fit into a sentence, and the labels head a line of a diff.
type wording struct{ here, there, hereLabel, thereLabel, unlike string }

func wordingFor(h *history.History) wording {
	if h.CreatedSo {
		return wording{"after the change", "if created so", "\n  + after the change: ", "\n  - created so:       ", "than if its input had been created so"}
	}
	return wording{"after faults", "without", "\n  + after faults:   ", "\n  - without faults: ", "than it does without faults"}
}

// unmatched takes from both sides the objects that have a like one on the other, and returns the rest.
func unmatched(got, want []history.ObjectContents, resource string, isAlike func(a, b history.ObjectContents) bool) (extra, missing []history.ObjectContents) {
	isOther := func(o history.ObjectContents) bool { return o.Resource != resource }
	missing = slices.DeleteFunc(slices.Clone(want), isOther)
	for _, o := range slices.DeleteFunc(slices.Clone(got), isOther) {
		if at := slices.IndexFunc(missing, func(other history.ObjectContents) bool { return isAlike(o, other) }); at >= 0 {
			missing = slices.Delete(missing, at, at+1)
		} else {
			extra = append(extra, o)
		}
	}
	return extra, missing
}

// diffOfObjects has a line for each object of the resource that only one side has.
func (w wording) diffOfObjects(got, want []history.ObjectContents, resource string) (diff string) {
	extra, missing := unmatched(got, want, resource, func(a, b history.ObjectContents) bool { return a.Role == b.Role })
	for _, o := range missing[:min(len(missing), objectsNamed)] {
		diff += w.thereLabel + o.Role
	}
	for _, o := range extra[:min(len(extra), objectsNamed)] {
		diff += w.hereLabel + o.Name
	}
	return diff
}

// diffOfField names an object whose field differs from its counterpart's, and shows both values.
func (w wording) diffOfField(got, want []history.ObjectContents, field string) string {
	resource, path, _ := strings.Cut(field, " ")
	haveSameValue := func(a, b history.ObjectContents) bool { return a.Fields[field].Digest == b.Fields[field].Digest }
	extra, missing := unmatched(got, want, resource, func(a, b history.ObjectContents) bool { return a.Role == b.Role && haveSameValue(a, b) })
	// A generated name has no counterpart of its role.
	if extra, missing = unmatched(extra, missing, resource, haveSameValue); len(extra) == 0 || len(missing) == 0 {
		return ""
	}
	o := extra[0]
	counterpart := narrowTo(missing, func(other history.ObjectContents) bool { return other.Role == o.Role })[0]
	name := o.Name
	if len(extra) > 1 {
		name += fmt.Sprintf(" (and %d more)", len(extra)-1)
	}
	return fmt.Sprintf("%s %s, field %s", resource, name, path) + w.thereLabel + showValue(counterpart, field) + w.hereLabel + showValue(o, field)
}

func showValue(o history.ObjectContents, field string) string {
	value, isThere := o.Fields[field]
	switch {
	case !isThere:
		return "missing"
	case len(value.Values) == 0:
		return "a secret value"
	}
	var quoted []string
	for _, text := range slices.Sorted(slices.Values(value.Values)) {
		quoted = append(quoted, strconv.Quote(text))
	}
	if all := []rune(strings.Join(quoted, ", ")); len(all) > longestValue {
		return string(all[:longestValue]) + "…"
	}
	return strings.Join(quoted, ", ")
}
