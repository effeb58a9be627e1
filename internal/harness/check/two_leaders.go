package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// TwoLeaders is violated when a process starts a write once another holds its Lease.
const TwoLeaders = "two-leaders"

func (list) TwoLeaders() Check {
	return Check{ID: TwoLeaders, lacks: "no work was given while another held a leader's Lease", judge: judgeDeposed, waits: awaitRenewal}
}

func judgeDeposed(h *history.History, j *judgement) {
	overwriters, isDeposed := overwritersOfTheRival(h), false
	h.Replay(func(s *history.State, e history.Event) {
		switch r := e.Request; {
		case e.Outcome != nil && e.Outcome.Of == history.Deposed:
			if isDeposed = e.Outcome.Met && !overwriters[e.Outcome.Process]; overwriters[e.Outcome.Process] {
				j.lacks = e.Outcome.Process + " wrote over the rival's Lease, so that Lease is taken for a heartbeat and no election"
				j.note(j.lacks)
			}
		case e.Rival != nil && !e.Rival.Holds:
			isDeposed = false
		case e.Tenant != nil:
			j.weighIf(isDeposed && e.Tenant.Change == history.Touched)
		case r != nil && r.IsWork() && !overwriters[r.Process]:
			if claim, found := s.Usurper(r.Process); found {
				j.add(s, "", result.Violation{
					Process: r.Process, Evidence: []string{r.Describe()},
					Message:     fmt.Sprintf("%s still writes while %s holds its Lease %s/%s", r.Process, claim.Instance, claim.Namespace, claim.Name),
					LikelyCause: "losing the Lease neither ends the process nor stops its workers.",
				})
			}
		}
	})
}

func overwritersOfTheRival(h *history.History) map[string]bool {
	overwriters := map[string]bool{}
	h.Replay(func(s *history.State, e history.Event) {
		if e.Lease == nil || e.Lease.Holder == "" || e.Lease.Holder == history.RivalName {
			return
		}
		if r := s.Request(e.Lease.Request); r != nil && !r.IsRead() && s.ClaimOn(history.Claim{Namespace: r.Namespace, Name: r.Name}).Instance == history.RivalName {
			overwriters[r.Process] = true
		}
	})
	return overwriters
}

// awaitRenewal has the rival keep a Lease for one more term if its old holder has gone on writing.
func awaitRenewal(w *Wait, reading history.Event) (until time.Duration) {
	if reading.Rival == nil {
		return 0
	}
	for _, e := range slices.Backward(w.history.Events) {
		if e.Rival != nil {
			break
		}
		if r := e.Request; r != nil && r.IsWork() {
			if claim, found := w.state.Usurper(r.Process); found && claim.Instance == history.RivalName {
				claim.Instance = r.Process
				term, _ := w.state.Term(claim)
				until = max(until, w.began+term)
			}
		}
	}
	return until
}
