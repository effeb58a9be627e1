package check

import (
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestTrafficAfterLeave(t *testing.T) {
	get := request("get", "pods", "team-a")
	after := func(d time.Duration, r history.Request, causes ...func(*script)) func(*script) {
		return func(s *script) {
			s.closeWatch(leavesWithWatch(s))
			s.wait(d)
			for _, cause := range causes {
				cause(s)
			}
			s.call(r, 200)
			s.call(r, 200)
		}
	}
	late := violates(TrafficAfterLeave)
	judgeCases(t, []testCase{
		{"a late poll", late, after(released+1, get)},
		{"a late read of events", late, after(released+1, request("list", "events", "team-a"))},
		{"clean-up in time", nil, after(released, request("delete", "pods", "team-a"))},
		{"a late Event", nil, after(time.Hour, request("create", "events", "team-a"))},
		{"a read of the Namespace", nil, after(time.Hour, history.Request{Process: manager, Verb: "get", Resource: "namespaces", Name: "team-a"})},
		{"another's namespace", nil, after(time.Hour, request("update", "leases", "operator-system"))},
		{"a look at what the harness wrote", nil, after(time.Hour, get, func(s *script) { s.change("team-a", history.Touched) })},
		{"a look at a namespace being deleted", nil, after(time.Hour, get, func(s *script) { s.change("team-a", history.Deleting) })},
		{"after its return", nil, after(time.Hour, get, func(s *script) { s.join("team-a") })},
		{"a look after a restart", nil, after(time.Hour, get, func(s *script) {
			s.process(history.Killed, "")
			s.process(history.Started, "")
			s.process(history.Ready, "")
		})},
		{"in the teardown", nil, after(time.Hour, get, (*script).stopJudging)},
	})
}
