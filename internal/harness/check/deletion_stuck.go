package check

import (
	"fmt"
	"regexp"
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
				v := result.Violation{Message: fmt.Sprintf("%s is not gone %s after its deletion: %s", o.Namespace, brief(o.Waited), o.Saw), EndedScenario: !o.Forced}
				cause := finalizersIn(o.Saw)
				if t, _ := s.Tenant(o.Namespace); strings.HasPrefix(o.Saw, history.KeptByWebhook) {
					cause, v.LikelyCause = "webhook", "a webhook refuses the deletion of the namespace, or of what is in it, even once its work is withdrawn or it is Terminating."
				} else if t.Former {
					v.LikelyCause = "the controller lets go of a tenant before it has removed its finalizers there."
				}
				j.addUnmet(s, o, cause, v)
			}
		}, history.Deletion)
	}}
}

var qualifiedName = regexp.MustCompile(`[\w-]+\.[\w.-]*\w(/[\w.-]*\w)?`)

func finalizersIn(holder string) string {
	return setOf(qualifiedName.FindAllString(holder, -1), func(name string) string { return name })
}
