package digest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// The labels of the two figures.
const (
	Idle       = "Idle"
	UnusedRBAC = "Unused RBAC"
)

// A figure's line names at most this many requests of a process, and this many resources with unused verbs.
const (
	namedRequests = 2
	namedRules    = 2
)

// figures returns a line for each figure that the report has.
func figures(r *result.Report) (lines []Caveat) {
	if r.Idle != nil {
		lines = append(lines, Caveat{Idle, idleLine(r.Idle)})
	}
	if r.RBAC != nil {
		lines = append(lines, Caveat{UnusedRBAC, unusedLine(r.RBAC)})
	}
	return lines
}

// IdleRow has the rates of one process, in requests a minute.
type IdleRow struct {
	Process, Rate, Leases string
	// Requests are such as "list pods 2", the busiest first.
	Requests []string
}

// IdleRows has the busiest process first.
func IdleRows(idle *result.Idle) (rows []IdleRow) {
	rate := func(count int) string { return strconv.FormatFloat(idle.PerMinute(count), 'f', -1, 64) }
	names := slices.Sorted(maps.Keys(idle.Processes))
	slices.SortStableFunc(names, func(a, b string) int { return idle.Processes[b].Total() - idle.Processes[a].Total() })
	for _, name := range names {
		p := idle.Processes[name]
		row := IdleRow{Process: name, Rate: rate(p.Total()), Leases: rate(p.Leases)}
		for _, r := range p.Requests {
			row.Requests = append(row.Requests, r.Request+" "+rate(r.Count))
		}
		rows = append(rows, row)
	}
	return rows
}

// IdleTime says how long was measured. A poll with a longer period than the longest span may have gone unseen.
func IdleTime(idle *result.Idle) string {
	text := "measured for " + plain.Seconds(idle.Seconds)
	if idle.LongestSeconds < idle.Seconds {
		text += " in spans of up to " + plain.Seconds(idle.LongestSeconds)
	}
	return text
}

func idleLine(idle *result.Idle) string {
	var parts []string
	for _, row := range IdleRows(idle) {
		text := row.Process + " " + row.Rate
		if len(row.Requests) > 0 {
			text += " (" + firstOf(row.Requests, namedRequests, ", ") + ")"
		}
		if row.Leases != "0" {
			text += " plus " + row.Leases + " for Leases"
		}
		parts = append(parts, text)
	}
	return fmt.Sprintf("requests a minute, %s: %s", IdleTime(idle), strings.Join(parts, "; "))
}

// UnusedRow has the unused verbs of one role on one resource or URL.
type UnusedRow struct{ Role, Target, Verbs string }

// UnusedRows keeps the order of the report.
func UnusedRows(rbac *result.RBAC) (rows []UnusedRow) {
	for _, p := range rbac.Unused {
		if last := len(rows) - 1; last >= 0 && rows[last].Role == p.Role && rows[last].Target == targetOf(p) {
			rows[last].Verbs += ", " + p.Verb
		} else {
			rows = append(rows, UnusedRow{p.Role, targetOf(p), p.Verb})
		}
	}
	return rows
}

// targetOf is such as "deployments.apps/scale", "secrets named token" or "/metrics".
func targetOf(p result.Permission) string {
	text, subresource, hasSubresource := strings.Cut(p.Resource, "/")
	if p.Group != "" {
		text += "." + p.Group
	}
	if hasSubresource {
		text += "/" + subresource
	}
	if p.ResourceName != "" {
		text += " named " + p.ResourceName
	}
	return text + p.URL
}

// UnusedCount is such as "3 of 58 permissions".
func UnusedCount(rbac *result.RBAC) string {
	return fmt.Sprintf("%d of %s", len(rbac.Unused), plain.Count(rbac.Permissions, "permission", "permissions"))
}

// GrantersWarning says why some of the unused permissions may be needed after all, or is empty.
func GrantersWarning(rbac *result.RBAC) string {
	if len(rbac.Granters) == 0 || len(rbac.Unused) == 0 {
		return ""
	}
	return SomeOf(rbac.Granters) + " wrote roles or bindings, and may need some in order to grant them"
}

func unusedLine(rbac *result.RBAC) string {
	text := UnusedCount(rbac)
	var rules []string
	for _, row := range UnusedRows(rbac) {
		rules = append(rules, row.Verbs+" "+row.Target)
	}
	if len(rules) > 0 {
		text += " (" + firstOf(rules, namedRules, "; ") + ")"
	}
	if warning := GrantersWarning(rbac); warning != "" {
		text += "; " + warning
	}
	if len(rules) > 0 {
		text += "; see report.html"
	}
	return text
}

// firstOf joins the first n items, and ends in an ellipsis if there are more.
func firstOf(items []string, n int, separator string) string {
	if len(items) > n {
		items = append(items[:n:n], "…")
	}
	return strings.Join(items, separator)
}
