package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// discardBeforeUpgrade drops what the previous release did wrong, which no change to the present one could mend.
func discardBeforeUpgrade(h *history.History, found []result.Violation, status *runStatus) (left []result.Violation, notes []string) {
	if h.Start != history.PreviousRelease {
		return found, nil
	}
	at := slices.IndexFunc(h.Events, func(e history.Event) bool { return e.Installing })
	for _, v := range found {
		switch text := fmt.Sprintf("the previous release broke %s: %s", v.Check, v.Message); {
		case at < 0:
			status.whyInconclusive = text + ", so there was no upgrade"
		case v.AtSeconds < h.Events[at].At.Seconds():
			notes = append(notes, text)
		default:
			left = append(left, v)
		}
	}
	return left, notes
}

// describeUpgrade lists what an upgrade did to finished results. Users weigh that themselves, so it is no violation.
func describeUpgrade(h *history.History) (notes []string) {
	changed, rolled := map[string][]string{}, map[string]bool{}
	isUpgrade, wasSeen := false, false
	for _, e := range h.Events {
		if e.Rest != nil {
			isUpgrade = e.Rest.Despite == history.Upgrade
			wasSeen = wasSeen || isUpgrade
		}
		if w := e.Rewrite; w != nil && isUpgrade {
			object := w.Resource + " " + w.Role
			for _, field := range fieldsOf(*w) {
				changed[object], rolled[object] = append(changed[object], field), rolled[object] || rollsPods(w.Resource, field)
			}
		}
	}
	var rewrites, rollouts []string
	for _, object := range slices.Sorted(maps.Keys(changed)) {
		fields := slices.Compact(slices.Sorted(slices.Values(changed[object])))
		if fields[0] == wholeObject {
			fields[0] = "deleted"
		}
		if rewrites = append(rewrites, fmt.Sprintf("%s (%s)", object, strings.Join(fields, ", "))); rolled[object] {
			rollouts = append(rollouts, object)
		}
	}
	switch {
	case !wasSeen:
		return nil
	case rewrites == nil:
		return []string{"the upgrade rewrote no result, and would roll no workload"}
	case rollouts == nil:
		rollouts = []string{"no workload"}
	}
	return []string{"the upgrade rewrote " + strings.Join(rewrites, "; "), "the upgrade would roll " + strings.Join(rollouts, ", ")}
}

func rollsPods(resource, field string) bool {
	return disrupts(field) && (field != wholeObject || resource == "pods" || strings.HasSuffix(resource, ".apps"))
}
