package harness

import "github.com/kubechurn/kubechurn/internal/harness/spec/scenario"

// Scenario is a list of steps.
type Scenario struct {
	scenario *scenario.Scenario
	generic  bool
}

// LoadScenario reads a scenario file.
func LoadScenario(path string) (*Scenario, error) { return wrapScenario(scenario.Load(path)) }

// ParseScenario reads the text of a scenario file. Errors and failures name it by file.
func ParseScenario(file, text string) (*Scenario, error) {
	return wrapScenario(scenario.Parse(file, []byte(text)))
}

func wrapScenario(sc *scenario.Scenario, err error) (*Scenario, error) {
	if err != nil {
		return nil, err
	}
	return &Scenario{scenario: sc}, nil
}

// Name returns the scenario's name.
func (s *Scenario) Name() string { return s.scenario.Name }

// Generic returns the scenario marked as written for any subject, as the built-in ones are. It is then skipped,
// and not inconclusive, for a subject that never sends the traffic at which one of its faults aims.
func (s *Scenario) Generic() *Scenario { return &Scenario{scenario: s.scenario, generic: true} }
