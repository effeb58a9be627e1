package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile"
)

// Limits on a scenario, far above real use.
const (
	// MaxSteps is the most steps that a scenario may execute. A step counts once for each namespace or object in it.
	MaxSteps = 1_000_000
	// MaxNesting is the most levels of steps within steps.
	MaxNesting = 20
)

// Validate holds a scenario that was built in Go to the rules for one that is read from a file.
func (s *Scenario) Validate() error {
	v := validator{scenario: s}
	if err := v.checkSize(); err != nil {
		return err
	}
	// The rules on single fields are in the struct tags, which Decode enforces.
	if _, err := yamlfile.Decode(s.encode(), new(document)); err != nil {
		return err
	}
	return v.checkMeaning()
}

type validator struct {
	scenario *Scenario
	// source is nil for a scenario that was built in Go.
	source yamlfile.Source
	// hasSweep is set once a fault with `each` has been seen.
	hasSweep bool
	// hasInstall is set once an upgrade or an installCRDs has been seen.
	hasInstall bool
}

// at returns cause with a position: that of the field that pointer points to, or else that of the step. It returns nil
// for a nil cause.
func (v *validator) at(step *Step, pointer any, cause error) error {
	switch n := v.source[pointer]; {
	case cause == nil:
		return nil
	case n != nil:
		return n.Errorf("%w", cause)
	case step != nil:
		return v.scenario.Errorf(*step, "%w", cause)
	}
	return yamlfile.Errorf(v.scenario.origin(), 0, "%w", cause)
}

func (v *validator) checkSize() error {
	_, err := v.size(v.scenario.Steps, 0)
	return err
}

func (v *validator) size(steps []Step, depth int) (int64, error) {
	var total int64
	for _, step := range steps {
		if depth > MaxNesting {
			return 0, v.scenario.Errorf(step, "steps are nested deeper than the limit of %d levels", MaxNesting)
		}
		d := step.definition()
		total += int64(max(1, len(d.namespaces)+len(step.Apply)+len(step.Remove)))
		for _, inner := range d.inner {
			n, err := v.size(inner, depth+1)
			if err != nil {
				return 0, err
			}
			if step.Repeat != nil {
				n *= int64(min(max(step.Repeat.Times, 1), MaxSteps+1))
			}
			total += n
		}
		if total > MaxSteps {
			return 0, v.scenario.Errorf(step, "the scenario would run more than the limit of %d steps", MaxSteps)
		}
	}
	return total, nil
}

func (v *validator) checkMeaning() error {
	s := v.scenario
	if err := v.at(nil, &s.Name, CheckName(s.Name)); err != nil {
		return err
	}
	if err := v.steps(s.Steps, 0); err != nil {
		return err
	}
	return newSimulation(s).steps(s.Steps, "")
}

// steps checks each step by itself. Cycles is the count of the innermost repeat, or 0 outside any.
func (v *validator) steps(steps []Step, cycles int) error {
	for i := range steps {
		c := stepChecker{validator: v, step: &steps[i], cycles: cycles}
		d := c.step.definition()
		if c.checkStep(d); c.err != nil {
			return c.err
		}
		if c.step.Repeat != nil {
			c.cycles = c.step.Repeat.Times
		}
		for _, inner := range d.inner {
			if err := v.steps(inner, c.cycles); err != nil {
				return err
			}
		}
	}
	return nil
}

// stepChecker keeps the first error in one step.
type stepChecker struct {
	*validator
	step   *Step
	cycles int
	err    error
}

func (c *stepChecker) report(pointer any, cause error) {
	if c.err == nil {
		c.err = c.at(c.step, pointer, cause)
	}
}

func (c *stepChecker) refuseIf(wrong bool, pointer any, cause string) {
	if wrong {
		c.report(pointer, errors.New(cause))
	}
}

func (c *stepChecker) checkStep(d definition) {
	c.refuseIf(d.action == nil, nil, "this step has no definition")
	seen := make(map[string]bool, len(d.namespaces))
	for i, name := range d.namespaces {
		c.name(&d.namespaces[i], checkTenantName)
		if seen[name] {
			c.report(&d.namespaces[i], fmt.Errorf("the namespace %s is listed twice", yamlfile.Quote(name)))
		}
		seen[name] = true
	}
	if d.check != nil {
		d.check(c)
	}
}

func (c *stepChecker) fault(f *Fault) {
	c.name(&f.Name, checkFaultName)
	c.match(&f.Match)
	c.refuseIf(f.RetryAfter != 0 && f.Status == 0, &f.RetryAfter, "retryAfter needs a status")
	c.refuseIf(f.Times != 0 && f.For != 0, &f.For, "a fault ends after times or after for, not both")
	c.lowerCase(string(f.Watch), string(f.Each))
	c.refuseIf(f.Each != "" && c.hasSweep, &f.Each, "only one fault of a scenario can have each")
	c.refuseIf(f.Points != nil && f.Each == "", &f.Points, "points needs each")
	c.refuseIf(f.Together && (f.Each == "" || f.Times == 0), &f.Together, "together needs each and times")
	for i := range f.Points {
		c.match(&f.Points[i].Match)
	}
	c.hasSweep = c.hasSweep || f.Each != ""
	c.refuseIf(f.Effect().Key == "", nil, "this effect has no definition")
}

func (c *stepChecker) match(m *Match) {
	c.fixedName(&m.Process)
	c.name(&m.Namespace, checkNamespaceName)
	c.refuseIf(m.ClusterWide && m.Namespace != "", &m.ClusterWide, "a match has clusterWide or a namespace, not both")
	c.report(&m.Resource, checkResource(m.Resource))
	c.lowerCase(m.Verbs...)
}

// lowerCase refuses upper-case words in a scenario that was built in Go. Those in a file are lower-cased when it is
// read.
func (c *stepChecker) lowerCase(words ...string) {
	for _, word := range words {
		c.refuseIf(word != strings.ToLower(word), nil, yamlfile.Quote(word)+" must be in lower case")
	}
}

func (c *stepChecker) scope() vars.Scope {
	if c.cycles == 0 {
		return nil
	}
	return vars.Scope{vars.Cycle}
}

// name checks a name that may hold $(CYCLE), as it is in the last cycle, when it is longest.
func (c *stepChecker) name(name *string, check func(string) error) {
	if *name != "" {
		c.report(name, c.scope().Check(*name))
		c.report(name, check(cycle(strconv.Itoa(c.cycles)).text(*name)))
	}
}

// fixedName checks the name of a process or a probe.
func (c *stepChecker) fixedName(name *string) {
	if *name != "" {
		c.report(name, CheckName(*name))
	}
}

func (c *stepChecker) variables(pointer, value any, further ...string) {
	n := c.source[pointer]
	if n == nil {
		n = yamlfile.Encode(c.scenario.origin(), value)
	}
	if c.err == nil {
		c.err = n.CheckTexts(c.scope().With(vars.Port, vars.TmpDir, vars.Env).With(further...).Check)
	}
}

func checkFaultName(name string) error {
	if len(name) > maxNameBytes || slices.ContainsFunc([]rune(name), unicode.IsControl) {
		return fmt.Errorf("the fault name %s must be one line of at most %d bytes", yamlfile.Quote(name), maxNameBytes)
	}
	return nil
}
