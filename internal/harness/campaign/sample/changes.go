package sample

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/spec/merge"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vary"
)

const (
	// maxProposals limits the changes from the schema that are tried, and maxChanges those of them that are kept. Each one
	// that is kept adds a sweep to the suite.
	maxProposals = 8
	maxChanges   = 3
)

// addChanges keeps the changes that the controller carries out: first those that lead to the further samples, and then
// some that the CRD's schema suggests.
func (l learner) addChanges(ctx context.Context, probe subject.Probe, sample []scenario.Object, further [][]scenario.Object) (subject.Probe, error) {
	fromSamples, fromSchema := changesTo(probe, sample, further), vary.Changes(l.subject, &probe)
	fromSchema = fromSchema[:min(len(fromSchema), maxProposals)]
	if len(fromSamples)+len(fromSchema) == 0 || len(probe.Poke) > 0 {
		return probe, nil
	}
	before, err := l.observe(ctx, probe, probe.Apply)
	inputs, proposed := probe.Apply, 0
	for i, c := range slices.Concat(fromSamples, fromSchema) {
		if err != nil || proposed == maxChanges {
			break
		}
		changed, at := slices.Clone(inputs), probe.InputFor(c.Patch)
		if changed[at] = merge.Apply(inputs[at], c.Patch); reflect.DeepEqual(changed, inputs) || probe.ChangeNamed(c.Name) != nil {
			continue
		}
		var after []outcome
		var isKept bool
		if after, err = l.observe(ctx, probe, changed); err == nil {
			c.Expect = expectationFor(before, after, leavesOf(merge.Diff(inputs[at], changed[at])))
			isKept, err = l.carriesOut(ctx, probe, c)
		}
		if isKept {
			probe.Changes, inputs, before = append(probe.Changes, c), changed, after
		}
		if isKept && i >= len(fromSamples) {
			proposed++
		}
	}
	return probe, err
}

// changesTo returns a change for each input of a further sample. It turns the input of that kind from the sample before
// into this one, apart from the field that holds $(VALUE).
func changesTo(probe subject.Probe, sample []scenario.Object, further [][]scenario.Object) (changes []subject.Change) {
	previous := slices.Clone(sample)
	for n, other := range further {
		for _, object := range other {
			at := slices.IndexFunc(previous, func(input scenario.Object) bool { return input["kind"] == object["kind"] })
			if at < 0 {
				continue
			}
			object = merge.Apply(object, identityOf(previous[at]))
			patch := withoutValueFields(merge.Diff(previous[at], object), probe.Apply[at])
			if previous[at] = object; len(patch) > 0 {
				name := fmt.Sprintf("sample-%d-%s", n+2, strings.ToLower(fmt.Sprint(object["kind"])))
				changes = append(changes, subject.Change{Name: name, Patch: vary.Addressed(&probe, at, patch)})
			}
		}
	}
	return changes
}

func identityOf(input scenario.Object) scenario.Object {
	metadata := input["metadata"].(scenario.Object)
	return scenario.Object{"apiVersion": input["apiVersion"], "metadata": scenario.Object{"name": metadata["name"], "namespace": metadata["namespace"]}}
}

// withoutValueFields takes from a patch the fields in which the input holds $(VALUE).
func withoutValueFields(patch, input scenario.Object) scenario.Object {
	kept := scenario.Object{}
	for key, value := range patch {
		fields, isMap := value.(scenario.Object)
		own, _ := input[key].(scenario.Object)
		switch {
		case isMap && own != nil:
			if inner := withoutValueFields(fields, own); len(inner) > 0 {
				kept[key] = inner
			}
		case input[key] != "$(VALUE)":
			kept[key] = value
		}
	}
	return kept
}

// observe returns the objects that the controller makes of those inputs. It returns none if they are refused.
func (l learner) observe(ctx context.Context, probe subject.Probe, inputs []scenario.Object) ([]outcome, error) {
	seen, err := preflight.Observe(ctx, l.env.Host, l.subject, preflight.Sample{Inputs: inputs})
	if _, failed := errors.AsType[*preflight.Error](err); failed {
		return nil, nil
	}
	return slices.DeleteFunc(resultsIn(probe, seen), func(r outcome) bool { return r.isStatus }), err
}

// expectationFor finds what shows a change: a field that has taken on one of the patch's values, or else an object that
// is new.
func expectationFor(before, after []outcome, patch []leaf) []subject.Expectation {
	var ofNewObject []subject.Expectation
	for _, r := range after {
		at := slices.IndexFunc(before, func(old outcome) bool { return reflect.DeepEqual(old.patterns[0], r.patterns[0]) })
		if at < 0 {
			ofNewObject = []subject.Expectation{{Object: r.patterns[0]}}
			continue
		}
		for _, field := range r.leaves {
			isNew := !slices.ContainsFunc(before[at].leaves, func(old leaf) bool { return reflect.DeepEqual(old, field) })
			if isNew && field.isContent() && field.path[0] != "status" && slices.ContainsFunc(patch, func(set leaf) bool { return set.text == field.text }) {
				return []subject.Expectation{{Object: withValueAt(r.patterns[0], field.path, field.value()).(scenario.Object)}}
			}
		}
	}
	return ofNewObject
}

// carriesOut makes the change, after those that the probe has, to an input that exists.
func (l learner) carriesOut(ctx context.Context, probe subject.Probe, c subject.Change) (bool, error) {
	what := "change " + c.Name
	if !c.IsPromised() {
		l.say(what, false)
		return false, nil
	}
	var steps []string
	probe.Changes = append(slices.Clone(probe.Changes), c)
	for _, each := range probe.Changes {
		steps = append(steps, fmt.Sprintf("{change: {namespace: team-a, probe: %s, name: %s}}%s", probe.Name, each.Name, awaitDone))
	}
	return l.try(ctx, what, probe, strings.Join(steps, ", "), func(o model.Obligation) bool { return appears(o) && o.AfterEdit == c.Name })
}
