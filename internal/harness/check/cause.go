package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

var word = regexp.MustCompile(`[\pL\d_]([\pL\d_.-]*[\pL\d_])?`)

// steadyWords leaves the tenants' names out of a text.
func steadyWords(s *history.State, text string) []string {
	return slices.DeleteFunc(word.FindAllString(text, -1), func(w string) bool {
		_, isTenant := s.Tenant(w)
		return isTenant
	})
}

// setOf makes a cause of things that come in any order and number.
func setOf[T any](things []T, nameOf func(T) string) string {
	var names []string
	for _, thing := range things {
		names = append(names, nameOf(thing))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}
