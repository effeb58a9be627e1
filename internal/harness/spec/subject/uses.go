package subject

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Uses reports whether one of the probe's inputs may refer to another, by its name or by one of its labels. Inputs count
// from 0.
func (p *Probe) Uses(user, used int) bool {
	may, _ := p.reference(user, used)
	return may
}

// SurelyUses is Uses without the cases in which the same text could well mean something else.
func (p *Probe) SurelyUses(user, used int) bool {
	_, surely := p.reference(user, used)
	return surely
}

func (p *Probe) reference(user, used int) (may, surely bool) {
	own, target := unstructured.Unstructured{Object: p.Apply[user]}, unstructured.Unstructured{Object: p.Apply[used]}
	contents := maps.Clone(own.Object)
	contents["metadata"] = scenario.Object{"annotations": own.GetAnnotations(), "ownLabels": own.GetLabels()}
	eachText("", contents, func(context, key, text string) {
		hasName := user != used && target.GetName() != "" && slices.Contains(strings.Split(text, "/"), target.GetName())
		isAmongLabels := strings.Contains(context, "selector") || strings.Contains(context, "labels")
		switch {
		case hasName && (mentionsKind(context, target.Object) || own.GetName() != target.GetName() && !p.mentionsAnother(context, user)):
			may, surely = true, true
		case isAmongLabels:
			may = may || user != used && !strings.Contains(context, "ownlabels") && (hasName && key == "name" || selects(key, text, target.GetLabels()))
		case hasName:
			may = may || !p.mentionsAnother(context, user)
		}
	})
	return may, surely
}

// selects reports whether a part of a selector asks for one of the labels: as a map's entry, as the key of an expression, or
// as text such as "a=b,c=d".
func selects(key, text string, labels map[string]string) bool {
	for label, value := range labels {
		if key == label && text == value || key == "key" && text == label || slices.Contains(strings.Split(text, ","), label+"="+value) {
			return true
		}
	}
	return false
}

func mentionsKind(context string, input scenario.Object) bool {
	kind, _ := input["kind"].(string)
	return strings.Contains(context, strings.ToLower(kind))
}

// mentionsAnother reports whether the context of a reference names the kind of some input other than the one that it is in.
func (p *Probe) mentionsAnother(context string, user int) bool {
	return slices.ContainsFunc(slices.Delete(slices.Clone(p.Apply), user, user+1), func(input scenario.Object) bool { return mentionsKind(context, input) })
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

// WithMutatedLast moves the inputs to the end of an order of which the probe expects more than a status. A webhook may
// have to add that, which it can do only as they are created.
func (p *Probe) WithMutatedLast(order []int) []int {
	rank := func(input int) int {
		if slices.ContainsFunc(p.Expectations(), func(e Expectation) bool {
			return identityOf(e.Object) == identityOf(p.Apply[input]) && e.Object["status"] == nil && !strings.Contains(e.That, "status")
		}) {
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(order), func(a, b int) int { return rank(a) - rank(b) })
}
