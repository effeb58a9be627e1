package explore

import (
	"io"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/longtest"
	"github.com/kubechurn/kubechurn/internal/specimen"
)

// The first release did not mark a delete that names no resourceVersion as unconditional. Traffic that it saved
// therefore leads to plans for conflicts that cannot happen.
func TestAConflictPlannedFromOldTrafficIsSkipped(t *testing.T) {
	longtest.Mark(t)
	g, s := NewWithT(t), specimenSubjectFrom(t, specimen.Cleaning, "cleaning")
	old := Traffic{Version: trafficVersion, Requests: []seenRequest{
		{request: request{s.Processes[0].Name, inTenant, "secrets", "delete"}, Stage: atWithdraw},
	}}
	const plans = 20
	position := slices.IndexFunc(firstPlans(s, old, 1, plans), func(plan *scenario.Scenario) bool { return strings.Contains(plan.Name, "conflict-delete") })
	g.Expect(position).To(BeNumerically(">", 0))

	// With a shard for each plan, only that one runs.
	report, _ := explore(t.Context(), t, Options{Subject: s, Traffic: &old, Seed: 1, Plans: plans, Shard: position + 1, Shards: plans, Workers: 1}, io.Discard)
	g.Expect(report.Scenarios).To(ConsistOf(And(HaveField("Verdict", result.Skipped), HaveField("Reason", ContainSubstring("did not send the traffic")))))
	report.Scenarios = append(report.Scenarios, result.Scenario{Verdict: result.Pass})
	g.Expect(report.ExitCode()).To(BeZero(), "beside a plan that passes")
}
