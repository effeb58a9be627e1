package subject

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Uses reports whether one of the probe's inputs refers to another, by its name or by one of its labels. Inputs count
// from 0.
func (p *Probe) Uses(user, used int) bool {
	if user == used {
		return false
	}
	target, found := unstructured.Unstructured{Object: p.Apply[used]}, false
	contents := maps.Clone(p.Apply[user])
	contents["metadata"] = (&unstructured.Unstructured{Object: contents}).GetAnnotations()
	eachText("", contents, func(context, key, text string) {
		if strings.Contains(context, "selector") || strings.Contains(context, "labels") {
			found = found || target.GetLabels()[key] == text
		} else if target.GetName() != "" && slices.Contains(strings.Split(text, "/"), target.GetName()) {
			found = found || p.mayBeMeant(context, user, used)
		}
	})
	return found
}

// mayBeMeant decides among several inputs of one name. A reference means those whose kind its context mentions, or else any.
func (p *Probe) mayBeMeant(context string, user, used int) bool {
	isMentioned := func(input scenario.Object) bool {
		kind, _ := input["kind"].(string)
		return strings.Contains(context, strings.ToLower(kind))
	}
	return isMentioned(p.Apply[used]) || !slices.ContainsFunc(slices.Delete(slices.Clone(p.Apply), user, user+1), isMentioned)
}

// eachText visits the strings in a value. Their context is in lower case, and has the keys that lead to them and any
// kind that stands beside them.
func eachText(context string, value any, visit func(context, key, text string)) {
	switch value := value.(type) {
	case map[string]string:
		for key, text := range value {
			visit(context+" "+strings.ToLower(key), key, text)
		}
	case scenario.Object:
		if kind, isText := value["kind"].(string); isText && context != "" {
			context += " " + strings.ToLower(kind)
		}
		for key, inner := range value {
			if text, isText := inner.(string); isText {
				visit(context+" "+strings.ToLower(key), key, text)
			} else {
				eachText(context+" "+strings.ToLower(key), inner, visit)
			}
		}
	case []any:
		for _, item := range value {
			eachText(context, scenario.Object{"": item}, visit)
		}
	}
}

// MainInputs returns the inputs that no other refers to, or all if they refer to each other.
func (p *Probe) MainInputs() []int {
	var all []int
	for i := range p.Apply {
		all = append(all, i)
	}
	if unused := slices.DeleteFunc(slices.Clone(all), func(used int) bool {
		return slices.ContainsFunc(all, func(user int) bool { return p.Uses(user, used) })
	}); len(unused) > 0 {
		return unused
	}
	return all
}

// OwnInputs returns the inputs of which each piece of work has its own.
func (p *Probe) OwnInputs() (own []int) {
	for i, input := range p.Apply {
		if isOwnInput(input) {
			own = append(own, i)
		}
	}
	return own
}

// Orders returns the orders in which to try the probe's own inputs: each rotation of the list, forwards and backwards.
// For up to three inputs those are all orders. For more, each input comes first and last, and each pair in both orders.
func (p *Probe) Orders() (orders [][]int) {
	own := p.OwnInputs()
	for i := range own {
		forwards := slices.Concat(own[i:], own[:i])
		if orders = append(orders, forwards); len(own) > 2 {
			backwards := slices.Clone(forwards)
			slices.Reverse(backwards)
			orders = append(orders, backwards)
		}
	}
	return orders
}
