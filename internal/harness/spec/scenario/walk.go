package scenario

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// Walk visits each step as it is written, and then the steps within it.
func Walk(steps []Step, visit func(Step)) {
	for _, step := range steps {
		visit(step)
		for _, inner := range step.definition().inner {
			Walk(inner, visit)
		}
	}
}

// Find returns the first step that is wanted, among these and those within them.
func Find(steps []Step, isWanted func(Step) bool) (first Step, found bool) {
	Walk(steps, func(step Step) {
		if !found && isWanted(step) {
			first, found = step, true
		}
	})
	return first, found
}

// Has reports whether Find would find a step.
func Has(steps []Step, isWanted func(Step) bool) bool {
	_, found := Find(steps, isWanted)
	return found
}

// Length counts the steps that a whole run goes through.
func Length(steps []Step) int {
	length := len(steps)
	for _, step := range steps {
		times := 1
		if step.Repeat != nil {
			times = step.Repeat.Times
		}
		for _, inner := range step.Inner() {
			length += times * Length(inner)
		}
	}
	return length
}

// Calls returns the functions among the steps.
func Calls(steps []Step) (found []*Call) {
	Walk(steps, func(step Step) {
		if step.Call != nil {
			found = append(found, step.Call)
		}
	})
	return found
}

// Rewrite returns a copy of the steps in which each, after those within it, has been replaced.
func Rewrite(steps []Step, replace func(Step) []Step) (rewritten []Step) {
	for _, step := range steps {
		inner := slices.Clone(step.Inner())
		for i := range inner {
			inner[i] = Rewrite(inner[i], replace)
		}
		rewritten = append(rewritten, replace(step.WithInner(inner))...)
	}
	return rewritten
}

// Inner returns the lists of steps within the step.
func (s Step) Inner() [][]Step { return s.definition().inner }

// WithInner returns a copy of the step that has other lists within it, as many as before.
func (s Step) WithInner(lists [][]Step) Step {
	if s.Parallel != nil {
		s.Parallel = lists
		return s
	}
	for _, field := range reflect.ValueOf(&s).Elem().Fields() {
		if len(lists) == 1 && field.Kind() == reflect.Pointer && !field.IsNil() {
			copyPointee(field)
			field.Elem().FieldByName("Steps").Set(reflect.ValueOf(lists[0]))
		}
	}
	return s
}

func copyPointee(pointer reflect.Value) {
	copied := reflect.New(pointer.Type().Elem())
	copied.Elem().Set(pointer.Elem())
	pointer.Set(copied)
}

// WithCycle returns a copy of the step with $(CYCLE) replaced by n. A repeat is left alone, since its own cycle wins.
// Other variables, and "$$(", stay as they are.
func (s Step) WithCycle(n int) Step {
	cycle(strconv.Itoa(n)).fill(reflect.ValueOf(&s).Elem())
	return s
}

// cycle is the value of $(CYCLE).
type cycle string

func (c cycle) text(s string) string { return vars.Replace(s, vars.Cycle, string(c)) }

// fill replaces $(CYCLE) in every string within v. Validation has already refused it where it makes no sense. fill
// copies whatever v points to first, so the original step is unchanged.
func (c cycle) fill(v reflect.Value) {
	if v.IsZero() || v.Type() == reflect.TypeFor[*Repeat]() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(c.text(v.String()))
	case reflect.Map:
		v.Set(reflect.ValueOf(vars.ReplaceObject(v.Interface().(Object), vars.Cycle, string(c))))
	case reflect.Pointer:
		copyPointee(v)
		c.fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			c.fill(v.Index(i))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			c.fill(v.Field(i))
		}
	}
}
