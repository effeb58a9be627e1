package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func then(parts ...func(*script)) func(*script) {
	return func(s *script) {
		for _, part := range parts {
			part(s)
		}
	}
}

// met records that something other than work was waited for, and came about.
func met(of history.Awaited, namespace string) func(*script) {
	return func(s *script) {
		s.wait(time.Second)
		s.outcome(history.Outcome{Of: of, Met: true, Namespace: namespace, Waited: quiet})
	}
}

func serves(namespace string) func(*script) {
	return func(s *script) { s.join(namespace); s.serve(namespace) }
}

func leaves(s *script) { s.leave("team-a") }

func failsWritesFor(span time.Duration) func(*script) {
	return func(s *script) {
		s.arm("outage", "status 500", "team-a")
		s.refuse("outage", request("create", "secrets", "team-a"))
		s.wait(span)
		s.heal("outage")
	}
}

func exportsSeries(total int) func(*script) {
	return func(s *script) {
		s.add(history.Event{Metrics: &history.Metrics{Process: manager, Total: total, URL: "http://127.0.0.1:1/metrics"}})
	}
}

// evidence has, for each check, the least that gives it something to judge, and a history that just falls short of it.
func evidence() map[string]struct{ enough, short func(*script) } {
	watches := func(namespace string) func(*script) {
		return func(s *script) {
			s.join("team-a")
			id := s.watch("pods", namespace)
			s.leave("team-a")
			if namespace != "" {
				s.closeWatch(id)
			}
			s.sample(history.Sample{Settled: true})
		}
	}
	holdsB := func(s *script) {
		s.join("team-b")
		s.arm("held", "hang", "team-b")
		s.hit("held", s.send(request("list", "pods", "team-b")))
	}
	census := func(faultFree ...history.EndState) func(*script) {
		return func(s *script) {
			s.FaultFreeStates = faultFree
			s.add(history.Event{Census: &history.Census{Namespace: "team-a", Counts: map[string]int{"secrets": 1}}})
		}
	}
	left := then(serves("team-a"), leaves)
	return map[string]struct{ enough, short func(*script) }{
		NotServed:         {serves("team-a"), servesWitness(true)},
		BystanderBlocked:  {then(holdsB, serves("team-a")), then(holdsB, func(s *script) { s.heal("held") }, serves("team-a"))},
		StaleOutput:       {then(left, ignoresWork("team-a"), serves("team-b")), then(left, ignoresWork("team-a"))},
		TrafficAfterLeave: {then(left, met(history.TrafficEnded, "team-a"), serves("team-b")), then(serves("team-a"), leaves, serves("team-b"))},
		WatchLeak:         {watches("team-a"), watches("")},
		DuplicateWatch:    {watches(""), func(s *script) { s.watch("pods", ""); s.sample(history.Sample{Settled: true}) }},
		GoroutineLeak:     {goroutinesIn("main.loop", 1, 1, 1, 1, 1), then(goroutinesIn("main.loop", 1, 1, 1, 1), files(1, 1, 1, 1, 1))},
		FDLeak:            {files(1, 1, 1, 1, 1), then(files(1, 1, 1, 1), goroutinesIn("main.loop", 1, 1, 1, 1, 1))},
		ThreadLeak:        {threads(3, 3, 3, 3, 3), then(threads(3, 3, 3, 3), files(1, 1, 1, 1, 1))},
		MemoryLeak:        {memoryReadings(history.LiveHeap, 8, rising(0, 8)), memoryReadings(history.LiveHeap, 8, rising(32*kib, 8))},
		MetricLeak:        {then(serves("team-a"), leaves, exportsSeries(3)), then(serves("team-a"), exportsSeries(3))},
		HotLoop:           {then(serves("team-a"), failsWritesFor(4*time.Second)), then(serves("team-a"), failsWritesFor(3*time.Second))},
		DeletionStuck:     {met(history.Deletion, "team-a"), then(serves("team-a"), leaves)},
		Expectation:       {met(history.ScenarioCondition, ""), serves("team-a")},
		StateDiverged:     {census(history.EndState{"team-a": {"secrets": 1}}), census()},
		NeedlessWrite:     {then(serves("team-a"), rests(history.Restart), idles(time.Second, time.Second)), then(serves("team-a"), rests(history.Restart), rests(""), idles(time.Second, time.Second))},
		ResultLost:        {looksAgain((*work).seeDone), serves("team-a")},
		WriteLoop:         {then(serves("team-a"), idles(3*time.Second, time.Second), serves("team-a")), then(serves("team-a"), idles(time.Second, time.Second), serves("team-a"))},
		ObjectLeak:        {keepsOutside(0, 0, 0, 0, 0), keepsOutside(0, 0, 0, 0)},
		TwoLeaders:        {then(leaseSays("update", "me"), rival(true), givesWork), then(leaseSays("update", "me"), rival(true), rival(false), givesWork)},
		ForeignHarmed:     {then(serves("team-a"), strangerMakes(1)), then(serves("team-a"), strangerMakes(0))},
		FalseStatus:       {then(serves("team-a"), refusesWrite("secrets", "team-a"), claims(readyWithResults)), then(serves("team-a"), claims(readyWithResults))},
		Crash:             {func(*script) {}, func(s *script) { s.Helpers = []string{manager} }},
		DataRace: {
			func(s *script) {
				s.add(history.Event{Process: &history.ProcessNews{Name: manager, What: history.Started, DetectsRaces: true}})
			},
			func(*script) {},
		},
	}
}

func TestEveryCheckIsListedAsNotCheckedWithoutItsEvidence(t *testing.T) {
	g := NewWithT(t)
	g.Expect(evidence()).To(HaveLen(len(IDs())))
	empty := Judge(&history.History{}, noWaivers{})
	g.Expect(empty.Verdict).To(Equal(result.Inconclusive))
	for _, id := range IDs() {
		g.Expect(empty.NotChecked).To(HaveKeyWithValue(id, Not(BeEmpty())))
		g.Expect(evidence()).To(HaveKey(id), "say what evidence it needs")
		short, enough := judged(evidence()[id].short), judged(evidence()[id].enough)
		g.Expect(short.NotChecked).To(HaveKeyWithValue(id, Not(BeEmpty())))
		g.Expect(enough.NotChecked).NotTo(HaveKey(id))
		g.Expect(enough.Violations).To(BeEmpty(), id)
		g.Expect(Tally([]result.Scenario{empty, short, enough, Unrun("s", result.Skipped, "")})).To(HaveKeyWithValue(id, 1))
	}
}

func TestSilenceCountsOnlyWhileTheSubjectGetsEvents(t *testing.T) {
	inputs := request("watch", "configmaps", "")
	cut := func(r history.Request) func(*script) {
		return func(s *script) {
			id := s.call(r, 200)
			s.arm("cut", "watch expire", "")
			s.hit("cut", id)
			s.heal("cut")
			s.closeWatch(id)
		}
	}
	back := func(s *script) { s.call(inputs, 200) }
	refused := func(span time.Duration, r history.Request) func(*script) {
		return func(s *script) {
			s.arm("outage", "status 500", "")
			s.refuse("outage", r)
			s.wait(span)
			s.refuse("outage", r)
			s.heal("outage")
		}
	}
	standing := func(s *script) { s.closeWatch(s.call(inputs, 200)) }
	later := func(s *script) { s.wait(time.Minute) }
	holds := func(s *script) {
		s.join("team-c")
		s.arm("held", "hang", "team-c")
		s.hit("held", s.send(request("create", "secrets", "team-c")))
	}
	stalls := func(s *script) { s.arm("stall", "watch stall", ""); s.hit("stall", s.call(inputs, 200)) }
	restarts := func(s *script) { s.process(history.Killed, ""); s.process(history.Started, "") }
	for name, c := range map[string]struct {
		before, after func(*script)
		counts        bool
	}{
		"undisturbed":                                            {then(), then(), true},
		"a watch is still cut":                                   {then(cut(inputs), later), then(), false},
		"it is back":                                             {then(cut(inputs), back), then(), true},
		"only its list is back":                                  {then(cut(inputs), func(s *script) { s.call(request("list", "configmaps", ""), 200) }), then(), false},
		"an identical one may still come":                        {then(cut(inputs), cut(inputs), func(s *script) { s.hit("cut", s.call(inputs, 200)) }, back), then(), false},
		"the tenant's own watch may come back":                   {cut(request("watch", "pods", "team-a")), then(), false},
		"later, after a longer back-off":                         {then(refused(4*time.Second, request("watch", "pods", "team-a")), func(s *script) { s.wait(3 * time.Second) }), then(), false},
		"a list failed beside a healthy watch":                   {then(back, refused(0, request("list", "configmaps", ""))), then(), true},
		"one that was opened for a tenant gets the release time": {then(cut(request("watch", "nodes", "")), func(s *script) { s.wait(released / 2) }), then(), false},
		"and no more":                                            {then(cut(request("watch", "nodes", "")), later), then(), true},
		"but need not":                                           {then(cut(request("watch", "pods", "team-a")), later), then(), true},
		"a stall lasts":                                          {stalls, then(), false},
		"it is healed":                                           {then(stalls, func(s *script) { s.heal("stall") }), then(), true},
		"a write is held for another tenant":                     {holds, then(), false},
		"its caller has given up":                                {then(holds, func(s *script) { s.add(history.Event{Abandoned: &history.Closed{Request: s.requests}}) }), then(), true},
		"it has served nobody since a restart":                   {restarts, then(), false},
		"only its successor is seen alive":                       {then(), restarts, false},
	} {
		for id, isSilent := range map[string]func(*script){StaleOutput: ignoresWork("team-a"), TrafficAfterLeave: met(history.TrafficEnded, "team-a")} {
			res := judged(then(standing, serves("team-a"), leaves, c.before, isSilent, c.after, serves("team-b")))
			if why, unchecked := res.NotChecked[id]; unchecked == c.counts {
				t.Errorf("%s: want %s to count: %t, got %q", name, id, c.counts, why)
			}
		}
	}
}

func TestAKillIsNoEvidenceOfARelease(t *testing.T) {
	res := judged(func(s *script) {
		id := leavesWithWatch(s)
		s.wait(time.Second)
		s.process(history.Killed, "")
		s.closeWatch(id)
		s.process(history.Started, "")
		exportsSeries(3)(s)
	})
	NewWithT(t).Expect(res.NotChecked).To(And(HaveKey(WatchLeak), HaveKey(MetricLeak)))
}

func TestABlindSpotIsNamedBesideWhatWasChecked(t *testing.T) {
	const why = "stub has no pprof in the subject file"
	stub := func(s *script) {
		s.add(history.Event{Sample: &history.Sample{
			Process: "stub", Settled: true, Unread: map[history.Gauge]*history.Unread{history.GoroutineGauge: {Cause: history.NotOffered, Why: why}},
		}})
	}
	g := NewWithT(t)
	g.Expect(judged(stub).NotChecked).To(HaveKeyWithValue(GoroutineLeak, why))
	g.Expect(judged(then(stub, goroutinesIn("main.loop", 1, 1))).NotChecked).To(HaveKeyWithValue(GoroutineLeak, tooFewCycles))
	g.Expect(judged(then(stub, goroutinesIn("main.loop", 1, 2, 3, 4, 5)))).To(And(
		HaveField("Verdict", result.Fail), HaveField("NotChecked", Not(HaveKey(GoroutineLeak))), HaveField("PartlyChecked", HaveKeyWithValue(GoroutineLeak, why))))
}
