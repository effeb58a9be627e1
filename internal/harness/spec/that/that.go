// Package that compiles and evaluates the CEL expression of an expectation.
package that

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/ext"
)

// An expression is over one of these two variables.
const (
	one  = "object"
	list = "objects"
)

// costLimit ends an expression that would run for seconds.
const costLimit = 10_000_000

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.Variable(one, cel.DynType), cel.Variable(list, cel.ListType(cel.DynType)),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Lists(), ext.Sets(), ext.Encoders())
})

// Expression is true or false of an object, or of a list of them.
type Expression struct {
	Text       string
	IsOverList bool
	// Fields are the paths that it reads of the object, such as status, readyReplicas.
	Fields [][]string

	program cel.Program
}

// Compile returns nil for an empty text.
func Compile(text string) (*Expression, error) {
	if text == "" {
		return nil, nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	compiled, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("that is no valid CEL at column %d: %s", first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if result := compiled.OutputType(); result != cel.BoolType && result != cel.DynType {
		return nil, fmt.Errorf("that must be true or false, but gives a value of type %s", result)
	}
	e, isOverOne := &Expression{Text: text}, false
	for _, name := range ast.MatchDescendants(ast.NavigateAST(compiled.NativeRep()), ast.KindMatcher(ast.IdentKind)) {
		if e.IsOverList = e.IsOverList || name.AsIdent() == list; name.AsIdent() == one {
			isOverOne = true
			e.addField(name)
		}
	}
	if isOverOne == e.IsOverList {
		return nil, errors.New("that must use either object or objects")
	}
	e.program, err = env.Program(compiled, cel.CostLimit(costLimit))
	return e, err
}

func (e *Expression) addField(variable ast.NavigableExpr) {
	var path []string
	for node, _ := variable.Parent(); node != nil && node.Kind() == ast.SelectKind; node, _ = node.Parent() {
		path = append(path, node.AsSelect().FieldName())
	}
	if path != nil && !slices.ContainsFunc(e.Fields, func(known []string) bool { return slices.Equal(known, path) }) {
		e.Fields = append(e.Fields, path)
	}
}

// IsOverList reports whether the text is a valid expression over objects.
func IsOverList(text string) bool {
	e, _ := Compile(text)
	return e != nil && e.IsOverList
}

// Holds evaluates the expression for an object or, if it is over a list, for a list. An error, such as that of a field
// which is not there yet, means that it does not hold.
func (e *Expression) Holds(subject any) (bool, error) {
	result, _, err := e.program.Eval(map[string]any{one: subject, list: subject})
	if err != nil {
		return false, err
	}
	holds, isBool := result.Value().(bool)
	if !isBool {
		return false, fmt.Errorf("it gives a value of type %s, and not true or false", result.Type().TypeName())
	}
	return holds, nil
}
