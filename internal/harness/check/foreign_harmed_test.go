package check

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func strangerMakes(objects int) func(*script) {
	return func(s *script) {
		s.add(history.Event{Stranger: &history.Stranger{Namespace: "team-a", Does: "imitate", Objects: objects}})
	}
}

func intrudes(what history.IntrusionKind, resource, controller string) func(*script) {
	return func(s *script) {
		s.add(history.Event{Intrusion: &history.Intrusion{Process: manager, Tenant: "team-a", Resource: resource, Name: "other", What: what, Controller: controller}})
	}
}

func TestWhatHarmsAStrangersObject(t *testing.T) {
	const owner = "Listener app"
	does := func(what history.IntrusionKind, controller string) result.Scenario {
		return judged(then(serves("team-a"), strangerMakes(1), intrudes(what, "secrets", controller)))
	}
	g := NewWithT(t)
	g.Expect(does(history.DeletedObject, owner).Violations).To(ConsistOf(And(
		HaveField("Check", ForeignHarmed), HaveField("Namespace", "team-a"), HaveField("Identity", result.Identity{Resource: "secrets", Trigger: "deleted"}),
		HaveField("Message", "manager deleted secrets other, which Listener app controls"))))
	g.Expect(does(history.RemovedFinalizer, "").Violations).To(ConsistOf(And(
		HaveField("Check", ForeignHarmed), HaveField("Identity", result.Identity{Resource: "secrets", Trigger: "took another's finalizer off"}))))
	for note, res := range map[string]result.Scenario{
		"manager deleted secrets that nobody controls":                    does(history.DeletedObject, ""),
		"manager adopted secrets that nobody controls":                    does(history.AdoptedObject, ""),
		"manager adopted secrets that a stranger controls":                does(history.AdoptedObject, owner),
		"manager wrote to secrets that a stranger controls":               does(history.OverwroteObject, owner),
		"manager took another's label, annotation or key off its secrets": does(history.RemovedField, ""),
	} {
		g.Expect(res.Violations).To(BeEmpty(), note)
		g.Expect(res.Notes).To(ContainElement(note))
	}
}

func TestWhoseNamespaceMayBeDeleted(t *testing.T) {
	deletion := history.Request{Process: manager, Verb: "delete", Resource: "namespaces", Name: "team-a"}
	dryRun, update := deletion, deletion
	dryRun.DryRun, update.Verb = true, "update"
	answered := func(r history.Request, response history.Response, meanwhile ...func(*script)) func(*script) {
		return func(s *script) {
			response.Request = s.send(r)
			then(meanwhile...)(s)
			s.add(history.Event{Response: &response})
		}
	}
	becomes := func(change history.Change) func(*script) { return func(s *script) { s.change("team-a", change) } }
	ok, member, harmed := history.Response{Status: 200}, serves("team-a"), violates(ForeignHarmed)
	deletes := answered(deletion, ok)
	judgeCases(t, []testCase{
		{"a member's", harmed, then(member, deletes)},
		{"the answer is lost", harmed, then(member, answered(deletion, history.Response{Lost: 200}))},
		{"the leave begins only after the request", harmed, then(member, answered(deletion, ok, becomes(history.Leaving)))},
		{"the API server refuses", nil, then(member, answered(deletion, history.Response{Status: 403}))},
		{"a dry run", nil, then(member, answered(dryRun, ok))},
		{"an update", nil, then(member, answered(update, ok))},
		{"one that is no tenant", nil, then(member, answered(named(deletion, "scratch"), ok))},
		{"a leaving tenant's", nil, then(member, becomes(history.Leaving), deletes)},
		{"a former tenant's", nil, then(member, leaves, deletes)},
		{"one that the harness is deleting", nil, then(member, becomes(history.Deleting), deletes)},
		{"one that is back before its release", nil, then(member, leaves, member, deletes)},
		{"one that is back after its release", harmed, then(member, leaves, met(history.TrafficEnded, "team-a"), member, deletes)},
		{"a helper deletes it", nil, then(func(s *script) { s.Helpers = []string{manager} }, member, deletes)},
	})
}

func TestAWriteLoopIsAFightIfTheSubjectTookAStrangersFieldOffThatResource(t *testing.T) {
	loops := idles(released, 200*time.Millisecond, request("patch", "secrets", "team-a"))
	for name, c := range map[string]struct {
		before  func(*script)
		trigger string
	}{
		"it did":              {intrudes(history.RemovedField, "secrets", ""), "stranger"},
		"off another":         {intrudes(history.RemovedField, "configmaps", ""), ""},
		"it only adopted one": {intrudes(history.AdoptedObject, "secrets", ""), ""},
	} {
		NewWithT(t).Expect(judged(then(serves("team-a"), strangerMakes(1), c.before, loops)).Violations).To(ConsistOf(And(
			HaveField("Check", WriteLoop), HaveField("Identity", result.Identity{Resource: "secrets", Trigger: c.trigger}))), name)
	}
}
