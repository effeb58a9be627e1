package sample

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

const (
	// shortestValue keeps a word such as "a" from being found in any text.
	shortestValue = 3
	// maxValues is how many fields of the input are tried as $(VALUE), for each result.
	maxValues = 2
	// maxGuesses limits the guesses with $(VALUE), and separately those without. Each wrong guess costs a timeout.
	maxGuesses = 4
)

// leaf is a text, a number or a switch in an object. Its path holds keys and indexes.
type leaf struct {
	path []any
	text string
	// other is the value, if that is no text.
	other any
}

func (l leaf) value() any {
	if l.other != nil {
		return l.other
	}
	return l.text
}

func leavesOf(value any, path ...any) (leaves []leaf) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			leaves = append(leaves, leavesOf(value[key], append(slices.Clone(path), key)...)...)
		}
	case []any:
		for i, item := range value {
			leaves = append(leaves, leavesOf(item, append(slices.Clone(path), i)...)...)
		}
	case string:
		return []leaf{{path: path, text: value}}
	case int64, float64, bool:
		return []leaf{{path, fmt.Sprint(value), value}}
	}
	return leaves
}

// isContent is false for the fields that identify an object, and for the metadata that the API server sets.
func (l leaf) isContent() bool {
	if l.path[0] == "metadata" {
		return l.path[1] == "labels" || l.path[1] == "annotations"
	}
	return l.path[0] != "apiVersion" && l.path[0] != "kind"
}

// withValueAt returns a copy of the value with the text, or another leaf, set at the path. An index past the end of a list appends one
// element, since a pattern matches list elements in any position.
func withValueAt(value any, path []any, text any) any {
	if len(path) == 0 {
		return text
	}
	if key, isKey := path[0].(string); isKey {
		fields, _ := value.(map[string]any)
		copied := map[string]any{}
		maps.Copy(copied, fields)
		copied[key] = withValueAt(fields[key], path[1:], text)
		return copied
	}
	items, _ := value.([]any)
	if i := path[0].(int); i < len(items) {
		items = slices.Clone(items)
		items[i] = withValueAt(items[i], path[1:], text)
		return items
	}
	return append(slices.Clone(items), withValueAt(nil, path[1:], text))
}

// guess lists possible probes, the best first: those that expect an object that the controller made, then those that
// expect a status on an input, and then those that expect an input to change after a poke.
func guess(probe subject.Probe, seen preflight.Observation) (guesses []subject.Probe) {
	if seen.Poke != nil {
		probe.Poke = []scenario.Object{seen.Poke}
	}
	var later []subject.Probe
	for _, r := range resultsIn(probe, seen) {
		for n, pattern := range r.patterns {
			probe.Expect.Object = pattern
			if variants := append(withValue(probe, r.leaves), probe); n == 0 {
				guesses = append(guesses, variants...)
			} else {
				later = append(later, variants...)
			}
		}
	}
	later = append(later, changesAfterPoke(probe, seen)...)
	var valued, plain []subject.Probe
	for _, p := range append(guesses, later...) {
		if p.Shows(vars.Value) {
			valued = append(valued, p)
		} else {
			plain = append(plain, p)
		}
	}
	return slices.Concat(valued[:min(len(valued), maxGuesses)], plain[:min(len(plain), maxGuesses)])
}

// outcome is an object that the controller made, or an input to which it gave a status.
type outcome struct {
	patterns []scenario.Object
	// leaves are those that the controller wrote.
	leaves   []leaf
	isStatus bool
}

// resultsIn leaves out what has nothing to do with the tenant, since no scenario could then make a difference to it.
func resultsIn(probe subject.Probe, seen preflight.Observation) (results []outcome) {
	for i, object := range slices.Concat(seen.Made, seen.Inputs) {
		r := outcome{leaves: generalLeavesOf(object, seen), isStatus: i >= len(seen.Made)}
		if r.patterns = patternsFor(r.leaves); r.isStatus {
			r.patterns = withStatus(r.patterns, r.leaves)
			r.leaves = slices.DeleteFunc(r.leaves, func(l leaf) bool { return l.path[0] != "status" })
		}
		if len(r.patterns) > 0 && (inputsConcernTenant(probe, seen) || namespaceOf(object) == seen.Tenant || vars.Mentions(r.patterns[0], vars.Namespace)) {
			results = append(results, r)
		}
	}
	return results
}

// generalLeavesOf leaves out secret values, since the subject file gets committed.
func generalLeavesOf(object scenario.Object, seen preflight.Observation) []leaf {
	general := strings.NewReplacer(seen.Name, "$(NAME)", seen.Tenant, "$(NAMESPACE)")
	leaves := slices.DeleteFunc(leavesOf(vars.Escape(object)), func(l leaf) bool { return l.isContent() && secret.Mask(l.text) != l.text })
	for i := range leaves {
		leaves[i].text = general.Replace(leaves[i].text)
	}
	return leaves
}

func inputsConcernTenant(probe subject.Probe, seen preflight.Observation) bool {
	return vars.Mentions(probe.Apply, vars.Namespace) || slices.ContainsFunc(seen.Inputs, func(input scenario.Object) bool { return namespaceOf(input) == seen.Tenant })
}

func namespaceOf(object scenario.Object) string {
	return (&unstructured.Unstructured{Object: object}).GetNamespace()
}

// patternsFor returns patterns that find an object by a field that holds $(NAME): its name, or else a label or an
// owner.
func patternsFor(leaves []leaf) (patterns []scenario.Object) {
	var base any
	var marks []leaf
	isGenerated := false
	for _, l := range leaves {
		switch inMetadata := l.path[0] == "metadata"; {
		case len(l.path) == 1 && !l.isContent(), inMetadata && l.path[1] == "namespace" && l.text != "$(NAMESPACE)":
			base = withValueAt(base, l.path, l.text)
		case !inMetadata:
		case l.path[1] == "generateName":
			isGenerated = true
		case !vars.Mentions(l.text, vars.Name):
		case l.path[1] == "name" && !isGenerated:
			marks = slices.Insert(marks, 0, l)
		case l.path[1] == "labels", l.path[1] == "ownerReferences":
			marks = append(marks, l)
		}
	}
	for _, mark := range marks[:min(len(marks), 2)] {
		patterns = append(patterns, withValueAt(base, mark.path, mark.text).(scenario.Object))
	}
	return patterns
}

var (
	tellsOfNoSuccess = regexp.MustCompile(`(?i)fail|error|degraded|invalid|stalled|pending|progressing|reconciling|unknown|not`)
	tellsOfSuccess   = regexp.MustCompile(`^(Ready|Available)$`)
)

// withStatus adds to the pattern a status that only the controller can have written: a true condition, or a phase that
// may mean success. If there is none, it returns no pattern.
func withStatus(patterns []scenario.Object, leaves []leaf) (found []scenario.Object) {
	for i, l := range leaves {
		if len(patterns) == 0 || l.path[0] != "status" || tellsOfNoSuccess.MatchString(l.text) {
			continue
		}
		pattern, last := withValueAt(patterns[0], l.path, l.text), len(l.path)-1
		status := leaf{path: append(slices.Clone(l.path[:last]), "status"), text: "True"}
		if l.path[last] == "type" && slices.ContainsFunc(leaves[:i], func(other leaf) bool { return reflect.DeepEqual(other, status) }) {
			if _, isListed := status.path[last-1].(int); isListed {
				status.path[last-1] = 0 // The pattern's list has this one element.
			}
			pattern = withValueAt(pattern, status.path, status.text)
		} else if l.path[last] != "phase" && l.path[last] != "state" {
			continue
		}
		if found == nil || tellsOfSuccess.MatchString(l.text) {
			found = []scenario.Object{pattern.(scenario.Object)}
		}
	}
	return found
}

// withValue puts $(VALUE) in place of each text that the controller seems to carry from an input to the result.
func withValue(probe subject.Probe, result []leaf) (variants []subject.Probe) {
	for i, input := range probe.Apply {
		// Try labels and annotations last, since a controller often selects its inputs by them.
		leaves := leavesOf(input)
		slices.SortStableFunc(leaves, func(a, b leaf) int {
			return strings.Count(a.path[0].(string), "metadata") - strings.Count(b.path[0].(string), "metadata")
		})
		for _, from := range leaves {
			at := slices.IndexFunc(result, func(to leaf) bool { return to.other == nil && to.isContent() && strings.Contains(to.text, from.text) })
			if at < 0 || !mayVary(from, probe.Expect.Object) || len(variants) == maxValues {
				continue
			}
			variant := probe
			variant.Apply = slices.Clone(probe.Apply)
			variant.Apply[i] = withValueAt(input, from.path, "$(VALUE)").(scenario.Object)
			variant.Expect.Object = withValueAt(probe.Expect.Object, result[at].path, strings.ReplaceAll(result[at].text, from.text, "$(VALUE)")).(scenario.Object)
			variants = append(variants, variant)
		}
	}
	return variants
}

// mayVary reports whether a text can be replaced by $(VALUE). One that names a type, or by which the result is found,
// cannot.
func mayVary(l leaf, pattern scenario.Object) bool {
	namesType := slices.Contains([]any{"kind", "apiVersion", "apiGroup"}, l.path[len(l.path)-1])
	return l.other == nil && l.isContent() && !namesType && len(l.text) >= shortestValue && !strings.Contains(l.text, "$(") &&
		!slices.ContainsFunc(leavesOf(pattern), func(mark leaf) bool { return mark.path[0] == "metadata" && strings.Contains(mark.text, l.text) })
}
