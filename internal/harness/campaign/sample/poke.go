package sample

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Some controllers do nothing for a new input, and act when it changes. One restarts a Deployment when its ConfigMap does.

// pokesFor returns each input with one text replaced by $(NONCE). Those that hold plain data come first.
func pokesFor(inputs []scenario.Object) (pokes []scenario.Object) {
	for _, section := range []string{"data", "stringData", "spec"} {
		for _, input := range inputs {
			leaves := leavesOf(input[section], section)
			at := slices.IndexFunc(leaves, func(l leaf) bool { return l.other == nil && !strings.Contains(l.text, "$(NAME") })
			if at < 0 {
				continue
			}
			path := leaves[at].path
			if input["kind"] == "Secret" {
				// A key of stringData wins over that of data, which would have to be base64.
				path[0] = "stringData"
			}
			pokes = append(pokes, withValueAt(input, path, "$(NONCE)").(scenario.Object))
		}
	}
	return pokes[:min(len(pokes), maxGuesses)]
}

// changesAfterPoke returns a probe for each input, other than the poked one, that the controller changed.
func changesAfterPoke(probe subject.Probe, seen preflight.Observation) (guesses []subject.Probe) {
	if len(seen.Unpoked) != len(seen.Inputs) || !inputsConcernTenant(probe, seen) {
		return nil
	}
	poked := subject.Probe{Apply: probe.Poke}
	for i, input := range seen.Inputs {
		patterns := patternsFor(generalLeavesOf(input, seen))
		if len(patterns) == 0 {
			continue
		}
		before, after := withoutServerFields(seen.Unpoked[i]), withoutServerFields(input)
		// The poke itself changes its own input, but not that one's status.
		if poked.IsInput(patterns[0]) {
			before, after = scenario.Object{"status": before["status"]}, scenario.Object{"status": after["status"]}
		}
		if path := firstChange(before, after); path != "" {
			probe.Expect = subject.Expectation{Object: patterns[0], Changed: path}
			guesses = append(guesses, probe)
		}
	}
	return guesses
}

// withoutServerFields keeps only the labels and the annotations of the metadata.
func withoutServerFields(object scenario.Object) scenario.Object {
	metadata, _ := object["metadata"].(scenario.Object)
	object = maps.Clone(object)
	object["metadata"] = scenario.Object{"labels": metadata["labels"], "annotations": metadata["annotations"]}
	return object
}

// firstChange returns the dotted path of a field that differs, or "". It does not go into a list.
func firstChange(before, after scenario.Object) string {
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if reflect.DeepEqual(before[key], after[key]) {
			continue
		}
		old, _ := before[key].(scenario.Object)
		inner, _ := after[key].(scenario.Object)
		return strings.TrimSuffix(key+"."+firstChange(old, inner), ".")
	}
	return ""
}
