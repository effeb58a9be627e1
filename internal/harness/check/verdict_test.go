package check

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

type waives string

func (w waives) WaiverFor(_ string, v result.Violation) string {
	if v.Check == string(w) {
		return "known"
	}
	return ""
}

func TestVerdicts(t *testing.T) {
	finishes := func(s *script) { s.add(history.Event{Finished: true}) }
	ends := then(serves("team-z"), finishes)
	generic := func(s *script) { s.Generic = true }
	idle := func(s *script) { s.arm("outage", "status 500", "team-a"); s.heal("outage") }
	halts := func(cause history.HaltCause, detail string) func(*script) {
		return func(s *script) { s.add(history.Event{Halt: &history.Halt{Cause: cause, Detail: detail}}) }
	}
	fatalPanic := func(s *script) {
		s.process(history.Panicked, "panic: boom")
		s.process(history.Exited, "exit status 2")
	}
	for name, c := range map[string]struct {
		write    func(*script)
		waived   waives
		want     result.Verdict
		reason   string
		cutShort bool
	}{
		"served to the end":        {ends, "", result.Pass, "", false},
		"the record breaks off":    {serves("team-a"), "", result.Inconclusive, "ended before", true},
		"nobody was served":        {finishes, "", result.Inconclusive, "silence proves nothing", false},
		"it ends in silence":       {then(serves("team-a"), ignoresWork("team-b"), finishes), "", result.Inconclusive, "silence", false},
		"only old results remain":  {then(serves("team-a"), seesOldResults, finishes), "", result.Inconclusive, "silence", false},
		"a process is stopped":     {then(func(s *script) { s.sample(history.Sample{Frozen: true}) }, ends), "", result.Inconclusive, "stopped by a signal", false},
		"a fault never fired":      {then(idle, ends), "", result.Inconclusive, "never fired", false},
		"in a generic scenario":    {then(generic, idle, ends), "", result.Skipped, "did not send", false},
		"of a wedged subject":      {then(generic, idle, servesWitness(false), finishes), "", result.Inconclusive, "does not serve", true},
		"it fired only once":       {then(failsWritesFor(0), idle, ends), "", result.Inconclusive, "must fire each time", false},
		"so in a generic scenario": {then(generic, failsWritesFor(0), idle, ends), "", result.Skipped, "only some of the times", false},
		"work that began before a kill": {then(func(s *script) {
			w := s.give("team-a", "echo").expectDone()
			s.wait(moment)
			s.process(history.Killed, "")
			w.seeDone()
		}, finishes), "", result.Inconclusive, "silence", false},
		"or only the second time":    {then(idle, failsWritesFor(0), ends), "", result.Inconclusive, "never fired", false},
		"or after steps gave up":     {then(func(s *script) { s.arm("late", "hang", "") }, halts(history.Unfired, "late"), func(s *script) { s.hit("late", 0) }, ends), "", result.Inconclusive, "never fired", true},
		"a step was impossible":      {then(generic, halts(history.Impossible, "no such kind"), ends), "", result.Inconclusive, "no such kind", true},
		"a fault obstructed one":     {then(generic, halts(history.Obstructed, "held"), ends), "", result.Skipped, "held", true},
		"a violation outranks all":   {then(generic, idle, leavesUnserved), "", result.Fail, "", true},
		"a waived one that ends it":  {then(leavesUnserved, finishes), NotServed, result.Skipped, "not-served (known)", true},
		"a waived fatal panic":       {fatalPanic, Crash, result.Skipped, "crash (known)", true},
		"a waived one that does not": {then(stale("echo", then()), ends), StaleOutput, result.Pass, "", false},
		"metrics without any series": {then(serves("team-a"), leaves, exportsSeries(0), ends), "", result.Inconclusive, "http://127.0.0.1:1/metrics", false},
		"with series only for members": {
			then(func(s *script) { s.FaultFreeSeries = map[string]int{manager: 1} }, serves("team-a"), leaves, exportsSeries(0), ends), "", result.Pass, "", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript()
			c.write(s)
			s.stopJudging()
			NewWithT(t).Expect(Judge(&s.History, c.waived)).To(And(
				HaveField("Verdict", c.want), HaveField("Reason", ContainSubstring(c.reason)), HaveField("CutShort", c.cutShort)))
		})
	}
}

func TestOfAHelperOnlyAnExitIsJudged(t *testing.T) {
	misbehaves := func(s *script) {
		leavesWithWatch(s)
		s.wait(2 * released)
		s.call(request("get", "pods", "team-a"), 200)
		s.process(history.Panicked, "Observed a panic")
		s.process(history.Raced, "")
	}
	helper := func(s *script) { s.Helpers = []string{manager} }
	judgeCases(t, []testCase{
		{"under test", violates(Crash, DataRace, TrafficAfterLeave, WatchLeak), misbehaves},
		{"as a helper", nil, then(helper, misbehaves)},
		{"which exits", violates(Crash), then(helper, func(s *script) { s.process(history.Exited, "") })},
	})
}
