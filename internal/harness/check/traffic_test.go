package check

import (
	"fmt"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func TestTrafficAfterLeave(t *testing.T) {
	get := request("get", "pods", "team-a")
	after := func(d time.Duration, r history.Request, causes ...func(*story)) func(*story) {
		return func(s *story) {
			s.hangUp(departs(s))
			s.wait(d)
			for _, cause := range causes {
				cause(s)
			}
			s.call(r, 200)
			s.call(r, 200)
		}
	}
	late := trips(result.TrafficAfterLeave)
	judgeTales(t, []tale{
		{"a late poll", late, after(released+1, get)},
		{"a late read of events", late, after(released+1, request("list", "events", "team-a"))},
		{"clean-up in time", nil, after(released, request("delete", "pods", "team-a"))},
		{"a late Event", nil, after(time.Hour, request("create", "events", "team-a"))},
		{"a read of the Namespace", nil, after(time.Hour, history.Request{Process: manager, Verb: "get", Resource: "namespaces", Name: "team-a"})},
		{"another's namespace", nil, after(time.Hour, request("update", "leases", "operator-system"))},
		{"a look at what the harness wrote", nil, after(time.Hour, get, func(s *story) { s.change("team-a", history.Touched) })},
		{"a look at a namespace being deleted", nil, after(time.Hour, get, func(s *story) { s.change("team-a", history.Deleting) })},
		{"after its return", nil, after(time.Hour, get, func(s *story) { s.join("team-a") })},
		{"a look after a restart", nil, after(time.Hour, get, func(s *story) {
			s.process(history.Killed, "")
			s.process(history.Started, "")
			s.process(history.Ready, "")
		})},
		{"in the teardown", nil, after(time.Hour, get, (*story).stopJudging)},
	})
}

func repeatFor(s *story, span, pause time.Duration, attempt func(n int)) {
	for n := range int(span / pause) {
		attempt(n)
		s.wait(pause)
	}
}

func TestHotLoop(t *testing.T) {
	const fast = 10 * time.Millisecond
	write, hot := request("create", "secrets", "team-a"), trips(result.HotLoop)
	retries := func(effect string, span, pause time.Duration) func(*story) {
		return func(s *story) {
			s.join("team-a")
			s.arm("outage", effect, "team-a")
			repeatFor(s, span, pause, func(int) { s.refuse("outage", write) })
		}
	}
	refused := func(change history.Change, status int, span, pause time.Duration) func(*story) {
		return func(s *story) {
			s.join("team-a")
			s.change("team-a", change)
			repeatFor(s, span, pause, func(int) { s.call(write, status) })
		}
	}
	judgeTales(t, []tale{
		{"25 a second", hot, retries("status 403", 5*time.Second, 40*time.Millisecond)},
		{"20 a second", nil, retries("status 403", 9*time.Second, 50*time.Millisecond)},
		{"lost responses", hot, retries("loseResponse", 5*time.Second, fast)},
		{"fast only while the fault is young", nil, retries("status 500", 3*time.Second, fast)},
		{"late is not failed", nil, retries("delay 10ms", 5*time.Second, fast)},
		{"many objects, each tried once", nil, func(s *story) {
			s.arm("outage", "status 500", "")
			repeatFor(s, 5*time.Second, fast, func(n int) {
				named := write
				named.Name = fmt.Sprint("secret-", n)
				s.refuse("outage", named)
			})
		}},
		{"in a terminating namespace", hot, refused(history.Deleting, 403, 5*time.Second, fast)},
		{"one refused POST there", nil, refused(history.Deleting, 403, 5*time.Second, 5*time.Second)},
		{"ordinary 403s", nil, refused(history.Touched, 403, 5*time.Second, fast)},
		{"ordinary 404s", nil, refused(history.Touched, 404, 5*time.Second, fast)},
		{"ordinary 409s", nil, refused(history.Touched, 409, 5*time.Second, fast)},
		{"real 429s", nil, refused(history.Touched, 429, 5*time.Second, fast)},
	})
}
