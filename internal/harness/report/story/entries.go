package story

import (
	"fmt"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
)

// late is how long an answer may take and still share its request's line.
const late = 250 * time.Millisecond

type teller struct {
	entries  []entry
	requests map[int64]sent
}

// sent is a request, and the position of its entry.
type sent struct {
	*history.Request
	entry int
}

func entriesOf(h *history.History) []entry {
	t := teller{requests: map[int64]sent{}}
	for _, e := range h.Events {
		t.tell(e)
	}
	return append(t.entries, entry{at: h.End, kind: "end", text: "what follows is the teardown"})
}

func (t *teller) tell(e history.Event) {
	add := func(kind, process, namespace, text string) {
		t.entries = append(t.entries, entry{e.At, kind, process, namespace, text})
	}
	about := func(kind string, id int64, news string) {
		if r, known := t.requests[id]; known {
			add(kind, r.Process, r.Namespace, r.Describe()+": "+news)
		}
	}
	switch {
	case e.Step != nil:
		add("STEP", "", "", fmt.Sprintf("%d. %s", e.Step.Number, e.Step.Text))
	case e.Tenant != nil && e.Tenant.Change != history.Touched:
		add("tenant", "", e.Tenant.Namespace, e.Tenant.Namespace+" "+string(e.Tenant.Change))
	case e.Request != nil:
		t.requests[e.Request.ID] = sent{e.Request, len(t.entries)}
		add("request", e.Request.Process, e.Request.Namespace, strings.TrimSpace(e.Request.Describe()+" "+e.Request.Selector))
	case e.Response != nil:
		if r, known := t.requests[e.Response.Request]; known && e.At-t.entries[r.entry].at < late {
			t.entries[r.entry].text += " -> " + describeAnswer(e.Response)
		} else if known {
			about("answer", r.ID, describeAnswer(e.Response)+" after "+plain.Seconds((e.At-t.entries[r.entry].at).Seconds()))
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
	case e.Process != nil:
		add("process", e.Process.Name, "", strings.TrimSpace(string(e.Process.What)+" "+e.Process.Detail))
	case e.Halt != nil:
		add("halt", "", "", string(e.Halt.Cause)+": "+e.Halt.Detail)
	case e.Note != "":
		add("note", "", "", e.Note)
	}
}

func describeAnswer(r *history.Response) string {
	text := r.Describe()
	if r.Injected {
		text += " (injected)"
	}
	return strings.TrimSpace(text + " " + r.Refusal)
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
