package scenario

import (
	"strconv"

	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Walk visits each step as it is written, and then the steps within it.
func Walk(steps []Step, visit func(Step)) {
	for _, step := range steps {
		visit(step)
		for _, inner := range step.inner() {
			Walk(inner, visit)
		}
	}
}

// inner returns the lists of steps that the step holds.
func (s Step) inner() [][]Step {
	switch {
	case s.Repeat != nil:
		return [][]Step{s.Repeat.Steps}
	case s.Gap != nil:
		return [][]Step{s.Gap.Steps}
	}
	return s.Parallel
}

// namespaces returns those that the step acts on or asks about.
func (s Step) namespaces() []string {
	lists := [][]string{s.Create, s.Join, s.Leave, s.Work}
	if s.Delete != nil {
		lists = append(lists, s.Delete.Namespaces)
	}
	if s.Expect != nil {
		lists = append(lists, s.Expect.Served, s.Expect.Released)
	}
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// WithCycle returns a copy of the step with $(CYCLE) replaced by n. A repeat is left alone, since its own cycle wins.
// Other variables, and "$$(", stay as they are.
func (s Step) WithCycle(n int) Step { return cycle(strconv.Itoa(n)).step(s) }

// cycle is the value of $(CYCLE).
type cycle string

func (c cycle) text(s string) string { return vars.Replace(s, vars.Cycle, string(c)) }

func (c cycle) texts(list []string) []string { return each(list, c.text) }

func (c cycle) object(o Object) Object { return vars.ReplaceObject(o, vars.Cycle, string(c)) }

func (c cycle) steps(steps []Step) []Step { return each(steps, c.step) }

func (c cycle) step(s Step) Step {
	s.Create, s.Join, s.Leave, s.Work = c.texts(s.Create), c.texts(s.Join), c.texts(s.Leave), c.texts(s.Work)
	s.Apply, s.Remove = each(s.Apply, c.object), each(s.Remove, c.object)
	s.Heal = c.text(s.Heal)
	s.Parallel = each(s.Parallel, c.steps)
	if s.Delete != nil {
		s.Delete = &Delete{Namespaces: c.texts(s.Delete.Namespaces), Hold: s.Delete.Hold}
	}
	if s.Fault != nil {
		s.Fault = new(*s.Fault)
		s.Fault.Name, s.Fault.Match = c.text(s.Fault.Name), c.match(s.Fault.Match)
	}
	if s.Gap != nil {
		s.Gap = &Gap{Match: c.match(s.Gap.Match), Steps: c.steps(s.Gap.Steps)}
	}
	if s.Expect != nil {
		s.Expect = c.expect(*s.Expect)
	}
	return s
}

func (c cycle) match(m Match) Match {
	m.Namespace = c.text(m.Namespace)
	return m
}

func (c cycle) expect(e Expect) *Expect {
	e.Served, e.Released, e.Fired = c.texts(e.Served), c.texts(e.Released), c.text(e.Fired)
	e.Object, e.Absent = c.object(e.Object), c.object(e.Absent)
	if e.HTTP != nil {
		e.HTTP = new(*e.HTTP)
		e.HTTP.URL, e.HTTP.Body = c.text(e.HTTP.URL), c.text(e.HTTP.Body)
	}
	return &e
}

func each[T any](in []T, change func(T) T) []T {
	if in == nil {
		return nil
	}
	out := make([]T, len(in))
	for i, item := range in {
		out[i] = change(item)
	}
	return out
}
