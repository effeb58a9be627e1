package check

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func repeatFor(s *script, span, pause time.Duration, attempt func(n int)) {
	for n := range int(span / pause) {
		attempt(n)
		s.wait(pause)
	}
}

func TestHotLoop(t *testing.T) {
	const fast = 10 * time.Millisecond
	write, hot := request("create", "secrets", "team-a"), violates(HotLoop)
	retries := func(effect string, span, pause time.Duration) func(*script) {
		return func(s *script) {
			s.join("team-a")
			s.arm("outage", effect, "team-a")
			repeatFor(s, span, pause, func(int) { s.refuse("outage", write) })
		}
	}
	refused := func(change history.Change, status int, span, pause time.Duration) func(*script) {
		return func(s *script) {
			s.join("team-a")
			s.change("team-a", change)
			repeatFor(s, span, pause, func(int) { s.call(write, status) })
		}
	}
	judgeCases(t, []testCase{
		{"25 a second", hot, retries("status 403", 5*time.Second, 40*time.Millisecond)},
		{"20 a second", nil, retries("status 403", 9*time.Second, 50*time.Millisecond)},
		{"slowed down by a busy machine", hot, func(s *script) {
			s.arm("outage", "status 403", "team-a")
			// The time goes before the answer, and not after it.
			repeatFor(s, 400*time.Millisecond, fast, func(int) {
				id := s.send(write)
				s.wait(100 * time.Millisecond)
				s.hit("outage", id)
			})
		}},
		{"bursts between pauses", nil, func(s *script) {
			s.arm("outage", "status 403", "team-a")
			repeatFor(s, 9*time.Second, 300*time.Millisecond, func(int) { repeatFor(s, 5*fast, fast, func(int) { s.refuse("outage", write) }) })
		}},
		{"lost responses", hot, retries("loseResponse", 5*time.Second, fast)},
		{"fast only while the fault is young", nil, retries("status 500", 3*time.Second, fast)},
		{"late is not failed", nil, retries("delay 10ms", 5*time.Second, fast)},
		{"many objects, each tried once", nil, func(s *script) {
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

func TestRetriesThatMayBeASlowedHotLoopAreNoted(t *testing.T) {
	write := request("create", "secrets", "team-a")
	every := func(pause time.Duration) func(*script) {
		return func(s *script) { repeatFor(s, 5*time.Second, pause, func(int) { s.refuse("outage", write) }) }
	}
	backOff := func(s *script) {
		for pause := 5 * time.Millisecond; pause < time.Minute; pause *= 2 {
			s.refuse("outage", write)
			s.wait(pause)
		}
	}
	for name, c := range map[string]struct {
		write func(*script)
		want  string
	}{
		"at the limit":              {every(50 * time.Millisecond), "create secrets 20 times a second"},
		"held by a rate limit":      {every(200 * time.Millisecond), "create secrets 5 times a second"},
		"a violation needs no note": {every(10 * time.Millisecond), ""},
		"once a second":             {every(time.Second), ""},
		"a back-off":                {backOff, ""},
		"a back-off that starts late": {func(s *script) {
			s.refuse("outage", request("create", "pods", "team-a"))
			s.wait(time.Minute)
			backOff(s)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript()
			s.join("team-a")
			s.arm("outage", "status 403", "team-a")
			c.write(s)
			s.stopJudging()
			got := strings.Join(s.result().Notes, "\n")
			if (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
				t.Errorf("noted %q, want %q", got, c.want)
			}
		})
	}
}
