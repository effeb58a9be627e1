package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func idleFor(seconds float64, process string, leases int, requests ...result.RequestCount) *result.Idle {
	return &result.Idle{Seconds: seconds, LongestSeconds: seconds, Processes: map[string]result.IdleProcess{process: {Requests: requests, Leases: leases}}}
}

func unusedVerbs(verbs ...string) *result.RBAC {
	rbac := &result.RBAC{Permissions: 9}
	for _, verb := range verbs {
		rbac.Unused = append(rbac.Unused, result.Permission{Role: "ClusterRole r", Verb: verb, Group: "apps", Resource: "deployments/scale"})
	}
	return rbac
}

func summaryOf(r *result.Report) string {
	var out strings.Builder
	NewConsole(&out, 0).Summary(r)
	return out.String()
}

func mergeOf(t *testing.T, shards ...*result.Report) *result.Report {
	var inputs []string
	for _, r := range shards {
		inputs = append(inputs, save(t, t.TempDir(), r))
	}
	r, err := Merge(inputs, t.TempDir())
	must(t, err)
	return r
}

func TestTheFiguresOfShardsAreMerged(t *testing.T) {
	first, second, empty := shard(1, 3, passing("a")), shard(2, 3, passing("b")), shard(3, 3)
	first.Idle, first.RBAC = idleFor(2, "manager", 1, result.RequestCount{Request: "list pods", Count: 3}), unusedVerbs("get", "patch", "update")
	second.Idle, second.RBAC = idleFor(4, "manager", 2), unusedVerbs("delete", "get", "update")
	r := mergeOf(t, first, second, empty)
	wantEqual(t, r.Idle.Processes["manager"].PerMinute, 30)
	wantEqual(t, r.ExitCode(), 0)
	wantContains(t, summaryOf(r),
		"Idle: requests a minute, measured for 6.0s in spans of up to 4.0s: manager 30 (list pods 30) plus 30 for Leases\n",
		"Unused RBAC: 2 of 9 permissions (get, update deployments.apps/scale); see report.html\n")

	second.RBAC = unusedVerbs()
	wantContains(t, summaryOf(mergeOf(t, first, second, empty)), "Unused RBAC: 0 of 9 permissions\n")
	second.RBAC = nil
	wantLacks(t, summaryOf(mergeOf(t, first, second, empty)), "Unused RBAC")
	first.Idle, second.Idle = nil, nil
	wantLacks(t, summaryOf(mergeOf(t, first, second, empty)), "Idle")
}

func TestThePageHasAllThatTheSummaryCutsAndBothShowItAsText(t *testing.T) {
	const awkward = "<b>\x1b[2J\n::error::"
	r := runOf(passing("a"))
	r.Idle, r.RBAC = idleFor(60, awkward, 0), &result.RBAC{Permissions: 9, Granters: []string{awkward}}
	var requests []result.RequestCount
	for i := range 5 {
		requests = append(requests, result.RequestCount{Request: fmt.Sprint(awkward, "request-", i), Count: 1})
		r.RBAC.Unused = append(r.RBAC.Unused, result.Permission{Role: awkward, Verb: awkward, Resource: fmt.Sprint(awkward, "resource-", i)})
	}
	r.Idle.Processes[awkward] = result.IdleProcess{Requests: requests}

	summary, html := summaryOf(r), htmlOf(t, r)
	wantContains(t, summary, "request-0", "resource-0", "bindings")
	wantLacks(t, summary, "request-4", "resource-4", "\x1b", "\n::")
	wantContains(t, html, "request-4", "resource-4", "5 of 9 permissions", "measured for 1m00s", "wrote roles or bindings")
	wantLacks(t, html, "<b>\\x1b", "\x1b")
}
