package check

import (
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

func TestDeadlinesWaitForASuccessorThatHasALockOtherThanALease(t *testing.T) {
	onLock := func(verb string) func(*script) {
		return func(s *script) {
			r := request(verb, "configmaps", "system")
			r.Name = "lock"
			s.call(r, 200)
		}
	}
	restarts := then(serves("team-a"), leaves, func(s *script) {
		s.process(history.Killed, "")
		s.process(history.Started, "")
		s.process(history.Ready, "")
	})
	cleansUp := func(s *script) { s.call(request("delete", "secrets", "team-a"), 200) }
	late, wait := violates(TrafficAfterLeave), waits(time.Minute)
	judgeCases(t, []testCase{
		{"it reads the lock until that has run out", nil, then(onLock("create"), restarts, onLock("get"), wait, onLock("update"), cleansUp)},
		{"it announces itself at once, as to peers", nil, then(onLock("patch"), restarts, onLock("patch"), wait, cleansUp)},
		{"it goes on once it works", late, then(onLock("create"), restarts, onLock("get"), wait, cleansUp, waits(2*released), cleansUp)},
		{"it waits longer than it may take to serve", late, then(onLock("create"), restarts, onLock("get"), waits(served+2*released), cleansUp)},
		{"it never wrote that object", late, then(onLock("get"), restarts, onLock("get"), wait, cleansUp)},
		{"it does not turn to it again", late, then(onLock("create"), restarts, wait, cleansUp)},
		{"it elects by a Lease", late, then(onLock("create"), leaseSays("update", "first"), restarts, leaseSays("update", "second"), onLock("get"), wait, cleansUp)},
	})
	for _, c := range []struct {
		awaitsTurn bool
		afterwards func(*script)
	}{{true, waits(time.Second)}, {false, onLock("update")}, {false, then(onLock("update"), onLock("get"))}, {false, wait}} {
		h := judged(then(onLock("create"), restarts, onLock("get"), c.afterwards)).History
		if got := model.Replay(h, func(*model.State, history.Event) {}).AwaitsTurn(); got != c.awaitsTurn {
			t.Errorf("AwaitsTurn is %t after %d events", got, len(h.Events))
		}
	}
}
