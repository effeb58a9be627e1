package trial

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func quoted(id string, texts ...string) result.Violation {
	v := result.Violation{Check: id, Namespace: "team-1"}
	if id == check.NotServed {
		v.Evidence = []string{"wanted Secret work-00002-key"}
	}
	var lines []history.LogLine
	for _, text := range texts {
		lines = append(lines, history.LogLine{Process: "m", Text: text})
	}
	quoteLog(&v, lines, history.Limits{Released: 10 * time.Second})
	return v
}

func TestTheLogIsQuotedWhereItBearsOnTheViolation(t *testing.T) {
	g := NewWithT(t)
	g.Expect(quoted(check.NotServed, "sync team-1/a failed", "added team-1", "error in team-10").Log).To(ConsistOf("m: sync team-1/a failed"))
	g.Expect(quoted(check.NotServed, "cache error", "added team-10").Log).To(ConsistOf("m: cache error"))
	g.Expect(quoted(check.NotServed, "added team-10").Log).To(BeEmpty())
	g.Expect(quoted(check.NotServed, "team-1 "+strings.Repeat("é", 900)+" refused").Log).To(ConsistOf(MatchRegexp(`^m: team-1 é{99,200}…é{99,200} refused$`)))
	g.Expect(quoted(check.Crash, "goodbye").Log).To(ConsistOf("m: goodbye"))
}

func TestLogLinesAreChosenByLevelAndObject(t *testing.T) {
	g := NewWithT(t)
	g.Expect(quoted(check.NotServed,
		`{"level":"error","ts":1,"msg":"Reconciler error","namespace":"team-1","name":"work-00002","error":"no quota","stacktrace":"long"}`,
		`{"level":"error","ts":2,"msg":"Reconciler error","namespace":"team-1","name":"work-00002","error":"no quota"}`,
		`{"level":"error","msg":"another object","namespace":"team-1","name":"work-00001"}`,
		`{"level":"info","msg":"failurePolicy is set","namespace":"team-1","name":"work-00002"}`,
	).Log).To(ConsistOf("m: error: Reconciler error: no quota"))
	for _, routine := range []string{"I0101 10:00:00 a.go:1] no error", "time=1 level=INFO msg=failover", "2026-01-01T10:00:00Z\tINFO\tsetup\t0 errors"} {
		g.Expect(quoted(check.NotServed, "E0101 10:00:00 a.go:1] stuck", routine).Log).To(ConsistOf(HaveSuffix("stuck")))
	}
}

func TestThrottlingIsACauseOnlyOfADelayThatItCanExplain(t *testing.T) {
	const (
		older = "I0101 request.go:697] Waited for 1.2s due to client-side throttling, not priority and fairness, request: GET"
		newer = `I0101 request.go:752] "Waited before sending request" delay="1m2.5s" reason="client-side throttling, not priority and fairness" verb="GET"`
	)
	g := NewWithT(t)
	g.Expect(quoted(check.NotServed, older)).To(And(HaveField("Requests", ConsistOf(HaveSuffix("by up to 1.2s"))), HaveField("LikelyCause", "")))
	g.Expect(quoted(check.NotServed, older, newer)).To(And(
		HaveField("Requests", ConsistOf(HaveSuffix("2 logged requests, by up to 1m03s"))), HaveField("LikelyCause", HavePrefix("client-side throttling"))))
	g.Expect(quoted(check.GoroutineLeak, newer)).To(And(HaveField("Requests", BeEmpty()), HaveField("LikelyCause", "")))
}
