package model

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Kind is what a result must do.
type Kind string

// The kinds of obligation.
const (
	// Appear is owed to a member for work that a step waits for.
	Appear Kind = "appear"
	// Stay is owed for a member's result from when it was seen done.
	Stay Kind = "stay"
	// Vanish is owed where a probe promises that its result goes with the input or the membership.
	Vanish Kind = "vanish"
	// StayAbsent is owed in a namespace that is no member.
	StayAbsent Kind = "stay absent"
)

// Status is what has become of an obligation.
type Status string

// The statuses. An obligation to stay is reported as met when it is first seen to hold, and remains open after that.
const (
	Open     Status = "open"
	Met      Status = "met"
	Breached Status = "breached"
	// Excused means that it was seen broken, in a way in which a correct controller might break it too.
	Excused Status = "excused"
	// Lapsed means that the harness did something after which it is no longer owed.
	Lapsed Status = "lapsed"
)

// Obligation is something that the subject owes: about the result of one piece of work, in one namespace.
type Obligation struct {
	Work            history.WorkID
	Namespace       string
	Probe, Resource string
	Must            Kind
	// Follows goes with Appear. It is the update or the damage that the result must follow, if there was one.
	Follows history.WorkChange
	// AfterEdit names the change whose result this is, if any.
	AfterEdit string
	// CameInTurn means that the inputs were given one at a time. NameWasTaken is as in history.Terms.
	CameInTurn, NameWasTaken bool
	// ForLeave goes with Vanish. It means that the end of the membership is the cause, and not the deletion of the input.
	ForLeave bool
	// ForWitness goes with Appear. It means that the work was given only to show that the subject is alive.
	ForWitness bool
	// Offered goes with StayAbsent. It means that the work was given to this namespace to see it ignored.
	Offered bool
	// Since is when it arose.
	Since time.Duration

	// The other fields are set when it is decided.
	Status Status
	// Due is zero for an obligation to stay, which has no deadline.
	Due Deadline
	// Excuse is the reason for Excused and Lapsed.
	Excuse Excuse
	// IsEvidence means that a subject with the defect in question would not have met it.
	IsEvidence bool
	// Waited is the time from Since to the decision or, for a lost result, to its loss.
	Waited time.Duration
	// Want and Saw are phrases for a person. Field is where the result fell short, and Process is the one that deleted it.
	Want, Saw, Field, Process string
}

// Describe says what was owed, from when, by when, and what moved that deadline.
func (o Obligation) Describe() string {
	text := fmt.Sprintf("the result of %s must %s in %s, from %s", cmp.Or(o.Probe, "the work"), o.Must, o.Namespace, clock(o.Since))
	if o.Due.At == 0 {
		return text
	}
	return text + ", " + o.Due.Describe()
}

// Deadline is a time by which something is due.
type Deadline struct {
	At time.Duration
	// MovedBy says what postponed it. It is empty if nothing did.
	MovedBy string
}

// Describe is such as "due at 14.2s, moved by manager being ready again".
func (d Deadline) Describe() string {
	if d.MovedBy == "" {
		return "due at " + clock(d.At)
	}
	return fmt.Sprintf("due at %s, moved by %s", clock(d.At), d.MovedBy)
}

// clock writes a time as explain does.
func clock(at time.Duration) string { return fmt.Sprintf("%.1fs", at.Seconds()) }
