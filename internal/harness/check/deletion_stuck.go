package check

import (
	"fmt"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// DeletionStuck is violated when a finalizer or a webhook keeps a deleted namespace, or an object that a leave deletes.
const DeletionStuck = "deletion-stuck"

func (list) DeletionStuck() Check {
	const lacks = "no namespace was deleted, and no leave deleted an object"
	return Check{ID: DeletionStuck, lacks: lacks, judge: func(h *history.History, j *judgement) {
		eachOutcome(h, func(s *history.State, o *history.Outcome) {
			if j.weighIf(true); !o.Met {
				cause := "the controller stops watching a tenant before it has removed its finalizers there."
				if strings.HasPrefix(o.Saw, history.KeptByWebhook) {
					cause = "a webhook refuses the deletion of the namespace, or of what is in it, even once its work is withdrawn or it is Terminating."
				}
				j.addUnmet(s, o, "", result.Violation{
					Message: fmt.Sprintf("%s is not gone %s after its deletion: %s", o.Namespace, brief(o.Waited), o.Saw), LikelyCause: cause, EndedScenario: !o.Forced,
				})
			}
		}, history.Deletion)
	}}
}
