package story

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const (
	mostShown = 40
	// mostRepeats is how often an excerpt shows one thing, such as a retry. It takes the first, and then the latest.
	mostRepeats = 3
)

var (
	workName = regexp.MustCompile(`work-[0-9a-z]{5}`)
	digits   = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|\d+`)
)

// bearingOn picks the entries up to a violation that most help to understand it, and keeps their order. Each sort of
// entry has a quota, so that none crowds out the others.
func bearingOn(v result.Violation, entries []entry) (excerpt []entry) {
	end := slices.IndexFunc(entries, func(e entry) bool { return e.at.Seconds() > v.AtSeconds+0.001 })
	if end >= 0 {
		entries = entries[:end]
	}
	names := workName.FindAllString(strings.Join(slices.Concat(v.Evidence, v.Requests), " "), -1)
	isOfObject := func(e entry) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(e.text, name) })
	}
	isOfTenant := func(e entry) bool {
		return v.Namespace == "" || e.namespace == v.Namespace || e.kind == logKind && history.Mentions(e.text, v.Namespace)
	}
	isOneOf := func(e entry, kinds ...string) bool { return slices.Contains(kinds, e.kind) }

	chosen := map[int]bool{}
	take := func(quota int, isWanted func(entry) bool) {
		first, repeats := map[string]int{}, map[string]int{}
		likeness := func(e entry) string { return e.kind + digits.ReplaceAllString(e.text, "") }
		for i, e := range slices.Backward(entries) {
			if isWanted(e) {
				first[likeness(e)] = i
			}
		}
		for i, e := range slices.Backward(entries) {
			if quota == 0 || len(chosen) == mostShown {
				return
			}
			if !isWanted(e) || chosen[i] {
				continue
			}
			like := likeness(e)
			if repeats[like]++; repeats[like] < mostRepeats || first[like] == i || e.kind == "STEP" {
				chosen[i], quota = true, quota-1
			}
		}
	}
	take(2, func(e entry) bool { return isOneOf(e, "VIOLATION", "waived") })
	take(7, func(e entry) bool { return e.kind == "STEP" })
	take(8, func(e entry) bool { return isOneOf(e, "fault", "process", "pause", "starved", "halt") })
	take(8, func(e entry) bool { return e.isTrouble && e.kind != logKind && (isOfTenant(e) || e.namespace == "") })
	take(3, func(e entry) bool { return e.kind == "tenant" && isOfTenant(e) })
	take(4, func(e entry) bool { return e.isTrouble && e.kind == logKind && (isOfObject(e) || isOfTenant(e)) })
	take(3, func(e entry) bool { return e.kind == "work" && isOfObject(e) })
	take(mostShown, func(e entry) bool { return isOfObject(e) && e.kind != logKind && !e.isRead })
	take(mostShown, func(e entry) bool { return isOfTenant(e) && isOneOf(e, "request", "closed") })
	take(mostShown, func(e entry) bool { return e.kind == logKind && (e.isTrouble || isOfTenant(e)) })
	for _, i := range slices.Sorted(maps.Keys(chosen)) {
		excerpt = append(excerpt, entries[i])
	}
	return excerpt
}
