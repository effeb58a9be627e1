package check

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// TwoLeaders is violated when a process starts a write once another holds its Lease.
const TwoLeaders = "two-leaders"

var twoLeadersHelp = help{
	promise: "A process starts no write once another holds its Lease.",
	judged: []string{
		"It is a violation if a process sends a write after it has lost a Lease to another, while it leads by no other " +
			"Lease. A depose step brings that about. Exiting on the loss is no crash.",
	},
	excused: []string{
		"Writes of Leases and Events.",
		"A Lease that is a heartbeat and elects nobody. That is one whose name contains its holder's identity, or one " +
			"that the process writes to while the rival holds and renews it, without waiting for it to run out. A note says " +
			"so.",
	},
	checkedWhen: "Work was given while another held a leader's Lease.",
	findings:    "Process.",
	cannotSee: []string{
		"An election by anything but a Lease, a write that was already under way, or effects outside the API server.",
	},
	fix:   "Exit when the Lease is lost, or run every worker on the context that the election cancels.",
	rules: []section{pausesRule},
}

func (registry) TwoLeaders() Check {
	return Check{ID: TwoLeaders, help: twoLeadersHelp, whyNotChecked: "no work was given while another held a leader's Lease", judge: judgeDeposed, waitUntil: awaitRenewal}
}

func judgeDeposed(h *history.History, j *judgement) {
	known, isDeposed := findHeartbeats(h), false
	var taken model.Claim
	model.Replay(h, func(s *model.State, e history.Event) {
		switch r := e.Request; {
		case e.Rival != nil && e.Rival.Holds:
			taken = model.Claim{Namespace: e.Rival.Namespace, Name: e.Rival.Name}
		case e.Rival != nil:
			isDeposed = false
		case e.Outcome != nil && e.Outcome.Of == history.Deposed:
			if known.has(taken) {
				j.whyNotChecked = fmt.Sprintf("%s wrote to the Lease %s/%s while a rival held it, so that Lease is taken for a heartbeat and no election",
					e.Outcome.Process, taken.Namespace, taken.Name)
				j.note(j.whyNotChecked)
			} else {
				isDeposed = e.Outcome.Met
			}
			taken = model.Claim{}
		case e.Tenant != nil:
			j.markCheckedIf(isDeposed && e.Tenant.Change == history.Touched)
		case r != nil && r.IsWork():
			if claim, found := s.Usurper(r.Process, known.has); found {
				j.report(s, result.Violation{
					Process: r.Process, Evidence: []string{r.Describe()},
					Message:     fmt.Sprintf("%s still writes while %s holds its Lease %s/%s", r.Process, claim.Instance, claim.Namespace, claim.Name),
					LikelyCause: "losing the Lease neither ends the process nor stops its workers.",
				})
			}
		}
	})
}

// heartbeats holds the Leases, by namespace and name, that show only that a process is alive.
type heartbeats map[[2]string]bool

func (h heartbeats) has(c model.Claim) bool { return h[[2]string{c.Namespace, c.Name}] }

// findHeartbeats tells heartbeats from elections by what a process does with a Lease that the rival holds. A candidate
// in an election leaves the Lease alone until it seems to have run out. The owner of a heartbeat writes at its next
// renewal, whoever the holder is. That attempt counts even if it fails, since it may conflict with the rival's own
// renewals.
func findHeartbeats(h *history.History) heartbeats {
	found := heartbeats{}
	// firstSeen is when each instance first read the rival's name in a Lease.
	firstSeen := map[model.Claim]time.Duration{}
	model.Replay(h, func(s *model.State, e history.Event) {
		if e.Rival != nil {
			maps.DeleteFunc(firstSeen, func(c model.Claim, _ time.Duration) bool {
				return c.Namespace == e.Rival.Namespace && c.Name == e.Rival.Name
			})
		}
		r := e.Request
		if e.Lease != nil {
			r = s.Request(e.Lease.Request)
		}
		if r == nil || !r.IsForLease() {
			return
		}
		lease := model.Claim{Namespace: r.Namespace, Name: r.Name, Instance: r.Process}
		seenAt, hasSeen := firstSeen[lease]
		term, _ := s.Term(lease)
		switch {
		case s.ClaimOn(lease).Instance != history.RivalName:
		case r.IsRead():
			if !hasSeen && e.Lease != nil && e.Lease.Holder == history.RivalName {
				firstSeen[lease] = s.Now
			}
		// The term began at the rival's last renewal, a little before the process looked.
		case hasSeen && (term == 0 || s.Now-seenAt < term*3/4), !hasSeen && e.Lease != nil && e.Lease.Holder != "" && e.Lease.Holder != history.RivalName:
			found[[2]string{r.Namespace, r.Name}] = true
		}
	})
	return found
}

// awaitRenewal makes the rival keep a Lease for one more term if the old holder has gone on writing. That is long
// enough to see whether the Lease is a heartbeat.
func awaitRenewal(w *Wait, reading history.Event) (until time.Duration) {
	if reading.Rival == nil {
		return 0
	}
	for _, e := range slices.Backward(w.history.Events) {
		if e.Rival != nil {
			break
		}
		if r := e.Request; r != nil && r.IsWork() {
			if claim, found := w.state.Usurper(r.Process, heartbeats{}.has); found && claim.Instance == history.RivalName {
				claim.Instance = r.Process
				term, _ := w.state.Term(claim)
				until = max(until, w.began+term)
			}
		}
	}
	return until
}
