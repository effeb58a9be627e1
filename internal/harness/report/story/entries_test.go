package story

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func TestWhatOthersDoHasItsLine(t *testing.T) {
	const tenant = "team-a"
	line := func(kind, text string) entry { return entry{kind: kind, namespace: tenant, text: text} }
	stranger := func(s history.Stranger) history.Event { s.Namespace = tenant; return history.Event{Stranger: &s} }
	pods := func(p history.Pods) history.Event { p.Namespace = tenant; return history.Event{Pods: &p} }
	claim := func(c history.Claim) history.Event {
		c.Namespace, c.Input = tenant, "Site shop"
		return history.Event{Claim: &c}
	}
	for _, c := range []struct {
		event history.Event
		want  entry
	}{
		{stranger(history.Stranger{Does: "imitate", Objects: 2}), line("stranger", "a stranger (imitate) has made or edited 2 objects for team-a")},
		{stranger(history.Stranger{Does: "apply", Objects: 1}), line("stranger", "a stranger (apply) has made or edited 1 object for team-a")},
		{stranger(history.Stranger{Does: "edit", KeyIn: "uid"}), line("stranger", "the stranger adds a key to a result in team-a")},
		{stranger(history.Stranger{}), line("stranger", "the stranger takes back what it did in team-a")},
		{
			history.Event{Intrusion: &history.Intrusion{Process: "manager", Tenant: tenant, Resource: "secrets", Name: "other", What: history.DeletedObject}},
			entry{kind: "stranger", process: "manager", namespace: tenant, text: "deleted secrets other", isTrouble: true},
		},
		{pods(history.Pods{Become: "crashing", Lasts: true}), line("pods", "the Pods in team-a become crashing")},
		{pods(history.Pods{EndedForGood: true}), line("pods", "a Pod that runs to completion fails in team-a")},
		{claim(history.Claim{}), line("status", "Site shop does not say that it is ready")},
		{claim(history.Claim{ReadyAs: "Synced"}), line("status", "Site shop says Synced, and has its results")},
		{
			claim(history.Claim{ReadyAs: "Ready", Resource: "secrets", Want: "Secret shop", Saw: "nothing"}),
			entry{kind: "status", namespace: tenant, text: "Site shop says Ready; wanted Secret shop, saw nothing", isTrouble: true},
		},
		{history.Event{Installing: true}, entry{kind: "install", text: "the harness installs the subject as its file describes it"}},
		{history.Event{Rest: &history.Rest{Despite: history.Upgrade}}, entry{kind: "rest", text: "all work is finished, so what changes a result now is due to the upgrade"}},
		{history.Event{Rest: &history.Rest{Despite: history.Restart}}, entry{kind: "rest", text: "all work is finished, so the restart should change no result"}},
	} {
		NewWithT(t).Expect(entriesOf(&history.History{Events: []history.Event{c.event}})[0]).To(Equal(c.want))
	}
}
