package story

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
)

// maxInlineDelay is how long an answer may take and still share its request's line.
const maxInlineDelay = 250 * time.Millisecond

type builder struct {
	entries  []entry
	requests map[int64]sent
	works    map[history.WorkID]*history.Terms
	// wasEdited is set from an edit until the next step.
	wasEdited bool
}

// sent is a request, and the position of its entry.
type sent struct {
	*history.Request
	entry int
}

func entriesOf(h *history.History) []entry {
	b := builder{requests: map[int64]sent{}, works: map[history.WorkID]*history.Terms{}}
	for _, e := range h.Events {
		b.addEvent(e)
	}
	for _, o := range model.Decisions(h) {
		// An obligation without work was read from an outcome event, which has its line already. Obligations lapse all the
		// time, so that is shown only for a clean-up, whose deadline was running.
		if o.Work != 0 && (o.Status != model.Lapsed || o.Must == model.Vanish) {
			text := b.works[o.Work].Name + ": " + describeDecision(o.Obligation)
			b.entries = append(b.entries, entry{at: o.At, kind: string(o.Status), namespace: o.Namespace, text: text, isTrouble: o.Status == model.Breached || o.Status == model.Excused})
		}
	}
	// A violation that the last event shows is listed a microsecond after it, and is no part of the teardown.
	return append(b.entries, entry{at: h.End + 2*time.Microsecond, kind: "end", text: "what follows is the teardown"})
}

func (b *builder) addEvent(e history.Event) {
	add := func(kind, process, namespace, text string) {
		b.entries = append(b.entries, entry{at: e.At, kind: kind, process: process, namespace: namespace, text: text})
	}
	about := func(kind string, id int64, news string) {
		if r, known := b.requests[id]; known {
			add(kind, r.Process, r.Namespace, r.Describe()+": "+news)
		}
	}
	b.wasEdited = e.Edit != nil || b.wasEdited && e.Step == nil
	switch {
	case e.Step != nil:
		add("STEP", "", "", fmt.Sprintf("%d. %s", e.Step.Number, e.Step.Text))
	case e.Tenant != nil && e.Tenant.Change != history.Touched:
		add("tenant", "", e.Tenant.Namespace, e.Tenant.Namespace+" "+string(e.Tenant.Change))
	case e.Work != nil:
		if e.Work.Terms != nil {
			b.works[e.Work.ID] = e.Work.Terms
		}
		// A change to the inputs is recorded for each of a probe's expectations, and shown once.
		// An edit has a line of its own, in place of those for the work that it ends and gives.
		isOfEdit := b.wasEdited && (e.Work.Change == history.InputOverwritten || e.Work.Change == history.WorkGiven)
		if w := b.works[e.Work.ID]; w != nil && !isOfEdit && e.Work.Change != history.InputsDeleted && (w.Part == 0 || e.Work.UID != "") {
			namespace := cmp.Or(e.Work.Namespace, w.Namespace)
			add("work", "", namespace, fmt.Sprintf("%s: %s of probe %s for %s", w.Name, describeChange(e.Work.Change), w.Probe, namespace))
		}
	case e.Edit != nil:
		add("work", "", e.Edit.Namespace, "the harness writes "+e.Edit.Describe()+" for "+e.Edit.Namespace)
	case e.Stranger != nil:
		add("stranger", "", e.Stranger.Namespace, describeStranger(e.Stranger))
	case e.Intrusion != nil:
		i := e.Intrusion
		add("stranger", i.Process, i.Tenant, fmt.Sprintf("%s %s %s", i.What, i.Resource, i.Name))
		b.entries[len(b.entries)-1].isTrouble = true
	case e.Pods != nil && e.Pods.EndedForGood:
		add("pods", "", e.Pods.Namespace, "a Pod that runs to completion fails in "+e.Pods.Namespace)
	case e.Pods != nil:
		add("pods", "", e.Pods.Namespace, fmt.Sprintf("the Pods in %s become %s", e.Pods.Namespace, e.Pods.Become))
	case e.Claim != nil:
		add("status", "", e.Claim.Namespace, describeClaim(e.Claim))
		b.entries[len(b.entries)-1].isTrouble = e.Claim.Resource != ""
	case e.Installing:
		add("install", "", "", "the harness installs the subject as its file describes it")
	case e.Rest != nil && e.Rest.Despite == history.Upgrade:
		add("rest", "", "", "all work is finished, so what changes a result now is due to the upgrade")
	case e.Rest != nil && e.Rest.Despite != "":
		add("rest", "", "", "all work is finished, so the "+string(e.Rest.Despite)+" should change no result")
	case e.Rewrite != nil:
		w := e.Rewrite
		add("rewrite", w.Process, w.Namespace, fmt.Sprintf("%s %s: %s", w.Resource, w.Name, cmp.Or(strings.Join(w.Fields, ", "), "deleted")))
		b.entries[len(b.entries)-1].isTrouble = true
	case e.Applied != nil && e.Applied.Varied > 0:
		add("apply", "", e.Applied.Namespace, "the step gives "+e.Applied.Namespace+" an unusual input")
	case e.Applied != nil:
		add("apply", "", e.Applied.Namespace, "the step changes something in "+cmp.Or(e.Applied.Namespace, "the cluster"))
	case e.Pause != nil:
		add("pause", "", "", "kubechurn itself was stopped for "+plain.Seconds(e.Pause.Length.Seconds()))
	case e.Starved > 0:
		add("starved", "", "", "the subject or the control plane mostly waited for a processor in the last "+plain.Seconds(e.Starved.Seconds()))
	case e.Request != nil:
		b.requests[e.Request.ID] = sent{e.Request, len(b.entries)}
		add("request", e.Request.Process, e.Request.Namespace, strings.TrimSpace(e.Request.Describe()+" "+e.Request.Selector))
		b.entries[len(b.entries)-1].isRead = !e.Request.IsWork()
	case e.Response != nil:
		if r, known := b.requests[e.Response.Request]; known {
			b.entries[r.entry].isTrouble = e.Response.Injected || e.Response.Lost != 0 || e.Response.Refusal != ""
		}
		if r, known := b.requests[e.Response.Request]; known && e.At-b.entries[r.entry].at < maxInlineDelay {
			b.entries[r.entry].text += " -> " + describeAnswer(e.Response)
		} else if known {
			about("answer", r.ID, describeAnswer(e.Response)+" after "+plain.Seconds((e.At-b.entries[r.entry].at).Seconds()))
		}
	case e.Closed != nil:
		about("closed", e.Closed.Request, "ended")
	case e.Abandoned != nil:
		about("closed", e.Abandoned.Request, "given up")
	case e.Fault != nil && e.Fault.Phase == history.Hit:
		about("fault", e.Fault.Request, "hit by "+e.Fault.Name)
	case e.Fault != nil:
		add("fault", "", "", strings.TrimSuffix(fmt.Sprintf("%s %s: %s", e.Fault.Name, e.Fault.Phase, e.Fault.Effect), ": "))
	case e.Outcome != nil:
		add("outcome", e.Outcome.Process, e.Outcome.Namespace, describeOutcome(e.Outcome))
		b.entries[len(b.entries)-1].isTrouble = !e.Outcome.Met
	case e.Process != nil:
		add("process", e.Process.Name, "", strings.TrimSpace(string(e.Process.What)+" "+e.Process.Detail))
	case e.Halt != nil:
		add("halt", "", "", string(e.Halt.Cause)+": "+e.Halt.Detail)
	case e.Note != "":
		add("note", "", "", e.Note)
	}
}

func describeStranger(s *history.Stranger) string {
	switch {
	case s.LetsGo:
		return "the stranger lets a deleted object go in " + s.Namespace
	case s.Does == "":
		return "the stranger takes back what it did in " + s.Namespace
	case s.KeyIn != "":
		return "the stranger adds a key to a result in " + s.Namespace
	}
	return fmt.Sprintf("a stranger (%s) has made or edited %s for %s", s.Does, plain.Count(s.Objects, "object", "objects"), s.Namespace)
}

func describeClaim(c *history.Claim) string {
	switch {
	case c.ReadyAs == "":
		return c.Input + " does not say that it is ready"
	case c.Resource == "":
		return fmt.Sprintf("%s says %s, and has its results", c.Input, c.ReadyAs)
	}
	return fmt.Sprintf("%s says %s; wanted %s, saw %s", c.Input, c.ReadyAs, c.Want, c.Saw)
}

func describeAnswer(r *history.Response) string {
	text := r.Describe()
	if r.Injected {
		text += " (injected)"
	}
	return strings.TrimSpace(text + " " + r.Refusal)
}

// workChanges has the words for what happened to a piece of work. "of probe NAME" follows them.
var workChanges = map[history.WorkChange]string{
	history.WorkGiven:        "the harness applies the inputs",
	history.WorkAdmitted:     "the API server has accepted the shared inputs",
	history.ResultInherited:  "earlier work with this name has left a result",
	history.EditSettled:      "the subject has finished with the change of the inputs",
	history.InputUpdated:     "the harness updates the inputs",
	history.ResultEdited:     "the harness edits the result",
	history.ResultDeleted:    "the harness deletes the result",
	history.InputOverwritten: "the harness overwrites an input",
	history.WorkWithdrawn:    "the harness deletes the inputs",
	history.InputsPurged:     "the deletion of the namespace has removed the inputs",
}

// describeChange falls back on the stored name, for a change that a later release has recorded.
func describeChange(change history.WorkChange) string {
	return cmp.Or(workChanges[change], string(change))
}

func describeDecision(o model.Obligation) string {
	text := o.Describe()
	if o.Status == model.Met {
		return text + ". Saw " + o.Want
	}
	if o.Want != "" {
		text += fmt.Sprintf(". Wanted %s, saw %s", o.Want, o.Saw)
	}
	if o.Excuse != "" {
		text += ". This is no violation, because " + string(o.Excuse)
	}
	return text
}

func describeOutcome(o *history.Outcome) string {
	what := strings.TrimSpace(string(o.Of) + " " + o.Namespace)
	if o.Met {
		return fmt.Sprintf("%s: yes, after %s", what, plain.Seconds(o.Waited.Seconds()))
	}
	text := fmt.Sprintf("%s: NO, after %s", what, plain.Seconds(o.Waited.Seconds()))
	if o.Want != "" {
		text += fmt.Sprintf("; wanted %s, saw %s", o.Want, o.Saw)
	}
	return text
}
