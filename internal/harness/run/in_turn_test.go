package run

import (
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func TestOnlyAnInputThatUsesAnotherAndIsNotInUseMustGoFirst(t *testing.T) {
	input := func(name, uses string) scenario.Object {
		return scenario.Object{"kind": "Part", "metadata": scenario.Object{"name": "$(NAME)-" + name}, "spec": scenario.Object{"uses": "$(NAME)-" + uses}}
	}
	const route, site, theme, loner = 0, 1, 2, 3
	j := &job{Work: &probe.Work{Probe: &subject.Probe{
		Apply: []scenario.Object{input("route", "site"), input("site", "theme"), input("theme", "nothing"), input("loner", "nothing")},
	}}}
	for name, c := range map[string]struct {
		input      int
		left, gone []int
		want       bool
	}{
		"it uses one that is left":               {route, []int{site, theme, loner}, nil, true},
		"what it uses has been deleted":          {route, []int{theme, loner}, nil, false},
		"it uses none":                           {loner, []int{route, site, theme}, nil, false},
		"its user is left":                       {site, []int{route, theme}, nil, false},
		"its user is deleted, and may be held":   {site, []int{theme}, nil, false},
		"its user has gone":                      {site, []int{theme}, []int{route}, true},
		"its user has gone, and it uses nothing": {theme, []int{loner}, []int{route, site}, false},
	} {
		if got := mustGo(j, c.input, c.left, c.gone); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
