package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Step is a step as a scenario file has it, such as Step{"join": "team-a"}, or what [Do] returns.
// Its values are strings, numbers, slices and further Steps. A duration is a string such as "2s".
type Step map[string]any

// Do returns a step that calls a function. If that returns an error or panics, the scenario ends with a violation
// of [Expectation]. What the function creates outside the scenario's namespaces is the caller's to remove.
func Do(name string, f func(context.Context) error) Step {
	return Step{callKey: &scenario.Call{Name: name, Func: f}}
}

// While the steps are read as a file, each function is stood in for by an object of this kind.
const callKey = "kubechurn.io/call"

// NewScenario builds a scenario, and validates it as it would a file.
func NewScenario(name string, steps ...Step) (*Scenario, error) {
	var calls []*scenario.Call
	text, err := json.MarshalIndent(Step{"version": 1, "name": name, "steps": standIn(steps, &calls)}, "", " ")
	if err != nil {
		return nil, fmt.Errorf("scenario %s: %w", name, err)
	}
	sc, err := scenario.Parse("scenario "+name, text)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, text)
	}
	sc.File, sc.Steps = "", scenario.Rewrite(sc.Steps, func(step scenario.Step) []scenario.Step {
		if step.Line = 0; len(step.Apply) == 1 && step.Apply[0]["apiVersion"] == callKey {
			i, _ := strconv.Atoi(fmt.Sprint(step.Apply[0]["index"]))
			step = scenario.Step{Call: calls[i]}
		}
		return []scenario.Step{step}
	})
	return &Scenario{scenario: sc}, nil
}

func standIn(value any, calls *[]*scenario.Call) any {
	switch value := value.(type) {
	case map[string]any:
		return standIn(Step(value), calls)
	case Step:
		if call, isCall := value[callKey].(*scenario.Call); isCall {
			*calls = append(*calls, call)
			return Step{"apply": Step{"apiVersion": callKey, "kind": "Call", "metadata": Step{"name": "call"}, "index": len(*calls) - 1}}
		}
		copied := Step{}
		for key, inner := range value {
			copied[key] = standIn(inner, calls)
		}
		return copied
	case []Step:
		return standInEach(value, calls)
	case [][]Step:
		return standInEach(value, calls)
	case []any:
		return standInEach(value, calls)
	}
	return value
}

func standInEach[T any](values []T, calls *[]*scenario.Call) []any {
	copied := make([]any, len(values))
	for i, value := range values {
		copied[i] = standIn(value, calls)
	}
	return copied
}
