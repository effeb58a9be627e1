package model_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

func (s *script) install() {
	s.add(history.Event{Installing: true})
	s.wait(time.Second)
}

func (s *script) restart() { s.process(history.Terminated, history.Started) }

func TestWhenAnExitIsExcusedAfterAnInstallation(t *testing.T) {
	const hit, came = "fault f had hit a request before it was ready", "the optional CRDs had come since its start"
	failsMigration := func(s *script) { s.failWrite(teamA, history.Traits{Fails: true}) }
	failsRead := func(s *script) {
		s.add(history.Event{Fault: &history.Fault{Name: "f", Phase: history.Armed, Traits: history.Traits{Fails: true}}})
		s.add(history.Event{Fault: &history.Fault{Name: "f", Phase: history.Hit, Request: s.send("get", teamA, "other")}})
	}
	isReady := func(s *script) {
		s.process(history.Ready)
		s.add(history.Event{Response: &history.Response{Request: s.send("watch", "", ""), Status: 200}})
	}
	serves := func(s *script) { s.expect(teamA, history.ResultsDone, s.finish(teamA)) }
	panics := func(s *script) { s.process(history.Panicked) }
	install, restart := (*script).install, (*script).restart
	type steps = []func(*script)
	for name, c := range map[string]struct {
		start history.Start
		steps steps
		want  string
	}{
		"a write of the new release fails as it starts": {history.PreviousRelease, steps{install, restart, failsMigration}, hit},
		"nothing fails":                    {history.PreviousRelease, steps{install, restart}, ""},
		"a read in a tenant fails":         {history.PreviousRelease, steps{install, restart, failsRead}, ""},
		"it is ready, and migrates then":   {history.PreviousRelease, steps{install, restart, isReady, failsMigration}, hit},
		"the new release is at work":       {history.PreviousRelease, steps{install, restart, isReady, serves, failsMigration}, ""},
		"the new release panics":           {history.PreviousRelease, steps{install, restart, failsMigration, panics}, ""},
		"it is still the previous one":     {history.PreviousRelease, steps{restart, failsMigration}, ""},
		"it is the one before the upgrade": {history.PreviousRelease, steps{install}, ""},
		"there is no upgrade":              {"", steps{restart, failsMigration}, ""},

		"the CRDs have come":                 {history.NoOptionalCRDs, steps{install}, came},
		"they have not come yet":             {history.NoOptionalCRDs, nil, ""},
		"it has started since":               {history.NoOptionalCRDs, steps{install, restart}, ""},
		"it panics at them":                  {history.NoOptionalCRDs, steps{install, panics}, ""},
		"a write fails at a start with them": {history.NoOptionalCRDs, steps{install, restart, failsMigration}, ""},
	} {
		s := newScript()
		s.Start = c.start
		for _, step := range c.steps {
			step(s)
		}
		NewWithT(t).Expect(s.state().ExcuseFor("manager")).To(Equal(c.want), name)
	}
}

func TestAReplacedInstanceIsNotWaitedFor(t *testing.T) {
	failsRead := func(s *script) {
		s.add(history.Event{Fault: &history.Fault{Name: "f", Phase: history.Armed, Traits: history.Traits{Fails: true}}})
		s.add(history.Event{Fault: &history.Fault{Name: "f", Phase: history.Hit, Request: s.send("list", "", "")}})
	}
	failsWrite := func(s *script) { s.failWrite(teamA, history.Traits{Fails: true}) }
	for name, c := range map[string]struct {
		before     func(*script)
		isReplaced bool
		want       time.Duration
	}{
		"it may come back":                       {func(*script) {}, false, served + released},
		"another has taken its place":            {func(*script) {}, true, released},
		"it will not retry its read":             {failsRead, true, released},
		"its successor has to make up its write": {failsWrite, true, served + released},
	} {
		s := newScript()
		c.before(s)
		if s.process(history.Terminated); c.isReplaced {
			s.process(history.Replaced)
		}
		s.leave(teamA)
		NewWithT(t).Expect(s.state().ReleaseDeadline(teamA).At-s.now).To(Equal(c.want), name)
	}
}

func TestAStrangersKeyEndsTheStayOnlyOfItsObject(t *testing.T) {
	s := newScript()
	edited, other := s.finish(teamA), s.finish(teamA)
	s.add(history.Event{Stranger: &history.Stranger{Namespace: teamA, Does: "edit", KeyIn: edited.object().UID}})
	edited.lose()
	other.lose()
	NewWithT(t).Expect(s.decided(model.Stay, model.Breached)).To(ConsistOf(HaveField("Work", other.id)))
}
