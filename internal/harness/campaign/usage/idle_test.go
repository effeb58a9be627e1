package usage

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

var (
	teamA  = []string{"team-a"}
	served = scenario.Step{Expect: &scenario.Expect{Served: teamA}}
	kept   = scenario.Step{Expect: &scenario.Expect{Kept: teamA}}
	rotate = scenario.Step{Rotate: &scenario.Rotate{Process: scenario.AllProcesses}}
)

// script writes a history, whose End is its clock.
type script struct{ history.History }

func (s *script) add(events ...history.Event) *script {
	for _, e := range events {
		e.At = s.End
		s.Events = append(s.Events, e)
	}
	return s
}

func (s *script) steps(steps ...scenario.Step) *script {
	for _, step := range steps {
		s.add(history.Event{Step: &history.Step{Text: step.String()}})
	}
	return s
}

func (s *script) wait(seconds time.Duration) *script {
	s.End += seconds * time.Second
	return s
}

func (s *script) send(requests ...history.Request) *script {
	for _, r := range requests {
		if r.ID = int64(len(s.Events) + 1); r.Process == "" {
			r.Process = "manager"
		}
		s.add(history.Event{Request: &r})
	}
	return s
}

func (s *script) idled(seconds time.Duration) *script {
	return s.add(history.Event{Outcome: &history.Outcome{Of: history.Idled, Met: true, Waited: seconds * time.Second}})
}

func work(change history.WorkChange) history.Event {
	return history.Event{Work: &history.Work{ID: 1, Change: change}}
}

func processIs(what history.ProcessFact) history.Event {
	return history.Event{Process: &history.ProcessNews{Name: "manager", What: what}}
}

// serving starts a history in which one tenant has been served.
func serving() *script {
	return new(script).add(processIs(history.Started), processIs(history.Ready)).steps(scenario.Step{Join: teamA}, served).
		add(work(history.WorkGiven)).wait(1).add(history.Event{Sight: &history.Sight{Work: 1, Done: true}})
}

func idleOf(scripts ...*script) *result.Idle {
	tally := NewTally(&subject.Subject{Processes: []subject.Process{{Name: "manager"}, {Name: "quiet"}, {Name: "stub", Helper: true}}})
	for _, s := range scripts {
		tally.Add(&s.History)
	}
	return tally.Idle()
}

var listPods = history.Request{Verb: "list", Resource: "pods"}

func TestIdleCountsWhatComesAfterTheSettling(t *testing.T) {
	s := serving().send(listPods).steps(kept).wait(1).send(listPods).wait(2).send(
		listPods, history.Request{Process: "manager#2", Verb: "list", Resource: "pods"},
		history.Request{Verb: "get", Path: "/version"},
		history.Request{Verb: "update", Group: "coordination.k8s.io", Resource: "leases"},
		history.Request{Verb: "watch", Resource: "pods"},
		history.Request{Process: "stub", Verb: "list", Resource: "pods"},
	).wait(3).idled(6).idled(6).wait(1).send(listPods)

	NewWithT(t).Expect(idleOf(s)).To(Equal(&result.Idle{Seconds: 4, LongestSeconds: 4, Processes: map[string]result.IdleProcess{
		"manager": {PerMinute: 45, Leases: 1, Requests: []result.RequestCount{{Request: "list pods", Count: 2}, {Request: "get /version", Count: 1}}},
		"quiet":   {},
	}}))
}

func TestShortSpansAddUpUntilThereIsALongOne(t *testing.T) {
	g := NewWithT(t)
	short := serving().steps(kept).wait(2).send(listPods).wait(1).idled(3)
	g.Expect(idleOf(short, short)).To(And(HaveField("Seconds", 4.0), HaveField("LongestSeconds", 2.0)))
	g.Expect(idleOf(short, short).Processes["manager"].PerMinute).To(Equal(30.0))

	long := serving().steps(rotate).wait(1).send(listPods).wait(30).send(listPods).wait(30).send(listPods).wait(4).
		steps(served, kept).wait(40).send(listPods).wait(1).idled(41)
	idle := idleOf(short, long, short)
	g.Expect(idle.Seconds).To(Equal(60.0))
	g.Expect(idle.Processes["manager"].PerMinute).To(Equal(2.0))
}

func TestOnlyASpanAfterOrdinaryFinishedWorkCounts(t *testing.T) {
	for name, s := range map[string]*script{
		"a restart":          serving().steps(scenario.Step{Restart: "all"}, served),
		"a touch":            serving().steps(scenario.Step{Touch: teamA}, served),
		"an unusual input":   serving().steps(scenario.Step{Vary: &scenario.Vary{}}, served),
		"a step of tomorrow": serving().add(history.Event{Step: &history.Step{Text: "workaround team-a"}}).steps(served),
		"a fault":            serving().add(history.Event{Fault: &history.Fault{Phase: history.Armed}}),
		"an exit":            serving().add(processIs(history.Exited)),
		"a pause":            serving().add(history.Event{Pause: &history.Pause{}}),
		"an unawaited join":  serving().steps(scenario.Step{Join: teamA}),
		"unfinished work":    serving().add(work(history.InputUpdated)).steps(served),
	} {
		if idle := idleOf(s.steps(kept).wait(3).idled(3).steps(rotate).wait(65).steps(served)); idle != nil {
			t.Errorf("%v seconds were measured after %s", idle.Seconds, name)
		}
	}
	g := NewWithT(t)
	g.Expect(idleOf(serving().steps(kept).wait(1).idled(1))).To(BeNil(), "all of it is settling")
	g.Expect(idleOf(serving().steps(rotate).wait(30).add(processIs(history.Exited)).wait(35).steps(served))).To(BeNil())
	g.Expect(idleOf(serving().steps(kept).wait(7).add(history.Event{Applied: &history.Applied{}}).wait(3).idled(10))).To(HaveField("Seconds", 2.0))
}
