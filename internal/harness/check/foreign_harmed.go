package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// ForeignHarmed is violated when the subject destroys what is another's.
const ForeignHarmed = "foreign-harmed"

var foreignHarmedHelp = help{
	promise: "The subject deletes no object that another controls and no member's namespace that it did not make, and takes no other's finalizer off.",
	judged: []string{
		"An object is another's if a stranger step has made it with a controller reference. So is one that an apply step has made with a " +
			"controller reference, unless that names one of the subject's own API versions, or an owner that is gone.",
		"The harness reads such objects, and those with a stranger's finalizer, before and after each write of the subject's that may reach them.",
		"A delete of a tenant's namespace counts if the API server carried it out while the tenant was a member, and the harness had not " +
			"begun to make it leave or to delete it.",
	},
	excused: []string{
		"Adopting or overwriting a stranger's object, and deleting one that has no controller. Correct controllers differ there, so these are notes.",
		"Taking a stranger's label, annotation or key off a result, which is a note too. The stranger puts back all but a key in the data, " +
			"so a subject that keeps doing it breaks write-loop.",
	},
	checkedWhen: "A stranger had objects or finalizers in a tenant, or the inputs of a member were seen to go.",
	findings:    "Resource, and what was done.",
	cannotSee: []string{
		"Harm to a kind of object that the subject does not make itself, unless a scenario applies one.",
	},
	fix: "Before you delete what a label or a name has found, ask whether you control it, as with metav1.IsControlledBy. Remove " +
		"only your own finalizer, and leave the namespace to whoever made it.",
}

func (registry) ForeignHarmed() Check {
	const whyNotChecked = "no stranger acted in a tenant, and no member's inputs were seen to go"
	return Check{ID: ForeignHarmed, help: foreignHarmedHelp, whyNotChecked: whyNotChecked, judge: func(h *history.History, j *judgement) {
		// deletes holds the requests that would delete a member's namespace.
		deletes := map[int64]*history.Request{}
		model.Replay(h, func(s *model.State, e history.Event) {
			switch r := e.Request; {
			case e.Stranger != nil:
				j.markCheckedIf(e.Stranger.Objects > 0)
			case e.Outcome != nil:
				j.markCheckedIf(e.Outcome.Of == history.InputDeletion)
			case e.Intrusion != nil:
				j.judgeIntrusion(s, e.Intrusion)
			case r != nil && r.Verb == "delete" && r.IsWork() && r.GroupResource() == "namespaces" && !h.IsHelper(r.Process) && s.IsSettledMember(r.Name):
				deletes[r.ID] = r
			case e.Response != nil && e.Response.WasCarriedOut() && deletes[e.Response.Request] != nil:
				r = deletes[e.Response.Request]
				j.report(s, result.Violation{
					Process: r.Process, Namespace: r.Name, Identity: result.Identity{Resource: "namespaces", Trigger: "member deleted"}, Evidence: []string{r.Describe()},
					Message:     fmt.Sprintf("%s deleted the namespace of the member %s, with all that others keep there", r.Process, r.Name),
					LikelyCause: "a clean-up takes the namespace for its own.", EndedScenario: true,
				})
			}
		})
	}}
}

func (j *judgement) judgeIntrusion(s *model.State, i *history.Intrusion) {
	v := result.Violation{
		Process: i.Process, Namespace: i.Tenant, Identity: result.Identity{Resource: i.Resource, Trigger: string(i.What)},
		Message: fmt.Sprintf("%s %s %s %s", i.Process, i.What, i.Resource, i.Name),
	}
	switch {
	case i.What == history.RemovedFinalizer:
		v.LikelyCause = "it replaces the list of finalizers, where it should add or remove only its own."
	case i.What == history.DeletedObject && i.Controller != "":
		v.Message += ", which " + i.Controller + " controls"
		v.LikelyCause = "it deletes by label or by name, and does not ask whose the object is."
	case i.What == history.RemovedField:
		j.note(fmt.Sprintf("%s %s its %s", history.ProcessOf(i.Process), i.What, i.Resource))
		return
	default:
		whose := "that nobody controls"
		if i.Controller != "" {
			whose = "that a stranger controls"
		}
		j.note(fmt.Sprintf("%s %s %s %s", history.ProcessOf(i.Process), i.What, i.Resource, whose))
		return
	}
	j.report(s, v)
}
