package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

var word = regexp.MustCompile(`[\pL\d_]([\pL\d_./-]*[\pL\d_])?`)

// steadyWords leaves out of a text what differs between runs: tenants' names, and anything with a digit.
func steadyWords(s *history.State, text string) []string {
	return slices.DeleteFunc(word.FindAllString(text, -1), func(w string) bool {
		return strings.ContainsAny(w, "0123456789") || slices.ContainsFunc(strings.Split(w, "/"), func(part string) bool {
			_, isTenant := s.Tenant(part)
			return isTenant
		})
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
