package model

import (
	"slices"
	"time"
)

// Excuse is a reason why a correct controller need not keep an obligation. Its text ends the sentence "This is no
// violation, because".
type Excuse string

// After these actions of the harness, an obligation lapses.
const (
	ChangedByStep  Excuse = "a step updated the work or damaged the result, and replacing the result is one way to follow"
	WorkTakenBack  Excuse = "the harness withdrew or overwrote the input"
	TenantLeaving  Excuse = "the tenant is leaving or being deleted, which the subject may see before the harness has finished"
	TenantLeft     Excuse = "the tenant left before the subject had cleaned up, and the probe promises no clean-up after a leave"
	TenantReturned Excuse = "the namespace became a member, which rightly brings that result back"
	NameReused     Excuse = "later work has the same name, and so the same result"
)

// These excuse a result that does not appear, or does not stay absent.
const (
	InputsDeletedBySubject Excuse = "its input was meant for another or a deleted namespace, and a controller may remove such an input"
	RacedTheLeave          Excuse = "the work was done before the release deadline, when the subject may not have seen the leave yet"
)

// These excuse the loss of a finished result.
const (
	InputsGone         Excuse = "its input was deleted too, and a result may follow its input"
	OnlyStatusChanged  Excuse = "the same object is still there and only its status differs, which may rightly tell of trouble"
	SucceededWithNoGap Excuse = "an object of another name took over before it was deleted, as in a rolling update"
	Inherited          Excuse = "it was the result of earlier work with the same name, which a controller may replace"
	OtherInputChanged  Excuse = "other work shares that object, and an input or a membership that it may depend on changed just before"
	StillSettling      Excuse = "it went within timeouts.quiet of being finished, when the subject may not have seen all its inputs yet"
	AppliedByStep      Excuse = "a step wrote an object just before, in this tenant or outside all tenants, from which the result may be made"
	ChangedByConflict  Excuse = "a conflict fault changed an object just before, in this tenant or outside all tenants"
	QuickRejoin        Excuse = "the tenant came back before it was released, so the subject may still be acting on the leave"
	MemoryLost         Excuse = "a URL is answered from memory, which is empty after a restart, a change of leader or an old view"
)

// lossExcuses is the one table of when a lost result is excused. The first row that applies is the one that is shown.
var lossExcuses = []struct {
	excuse  Excuse
	applies func(*Ledger, loss) bool
}{
	{InputsGone, func(_ *Ledger, lost loss) bool { return lost.sight.InputsGone }},
	{OnlyStatusChanged, func(_ *Ledger, lost loss) bool { return lost.sight.OnlyStatusDiffers }},
	{SucceededWithNoGap, func(_ *Ledger, lost loss) bool { return lost.hadSuccessor }},
	{Inherited, func(_ *Ledger, lost loss) bool { return lost.work.inherits }},
	{OtherInputChanged, (*Ledger).otherInputsChanged},
	{StillSettling, func(l *Ledger, lost loss) bool {
		w := lost.work
		return (w.Inputs > 1 || w.updates > 0 || w.SharesResult) && lost.to < lost.kept.Since+l.state.limits.Quiet
	}},
	{AppliedByStep, func(l *Ledger, lost loss) bool { return l.mayFollowFrom(lost, l.causes.applies, lost.work.givenAt) }},
	{ChangedByConflict, func(l *Ledger, lost loss) bool { return l.mayFollowFrom(lost, l.causes.conflicts, lost.work.givenAt) }},
	{QuickRejoin, func(l *Ledger, lost loss) bool {
		t, _ := l.state.Tenant(lost.namespace)
		return t.QuickRejoinAt != 0 && lost.to <= l.state.Deadline(lost.namespace, t.QuickRejoinAt).At
	}},
	{MemoryLost, func(l *Ledger, lost loss) bool {
		return lost.work.Resource == "" && !l.state.remembersSince(lost.kept.lastSeen)
	}},
}

// Excuses lists all that can excuse an obligation of that kind, or make it lapse.
func Excuses(must Kind) []Excuse {
	switch must {
	case Appear:
		return []Excuse{WorkTakenBack, InputsDeletedBySubject}
	case Vanish:
		return []Excuse{TenantLeft, TenantReturned, NameReused}
	case StayAbsent:
		return []Excuse{WorkTakenBack, TenantReturned, RacedTheLeave}
	}
	excuses := []Excuse{ChangedByStep, WorkTakenBack, TenantLeaving}
	for _, row := range lossExcuses {
		excuses = append(excuses, row.excuse)
	}
	return excuses
}

func (l *Ledger) excuseFor(lost loss) (_ Excuse, isExcused bool) {
	for _, row := range lossExcuses {
		if row.applies(l, lost) {
			return row.excuse, true
		}
	}
	return "", false
}

func (l *Ledger) otherInputsChanged(lost loss) bool {
	return lost.work.SharesResult && l.mayFollowFrom(lost, l.causes.inputs, lost.kept.Since)
}

// mayFollowFrom reports whether one of the changes after that time can have caused the loss. It must have come before the
// loss, by no more than the time that the subject has to serve, and must not have been inside another tenant.
func (l *Ledger) mayFollowFrom(lost loss, changes []change, after time.Duration) bool {
	for _, c := range slices.Backward(changes) {
		if c.at <= after {
			break
		}
		latest := max(c.at+l.state.limits.Served, l.state.Deadline(lost.namespace, c.at).At)
		// An object outside the tenant's namespace may be made from the inputs of any tenant.
		isWithinReach := l.state.concerns(c.namespace, lost.namespace) || lost.work.SharesResult && lost.kept.object.Namespace != lost.namespace
		if c.at <= lost.to && lost.from <= latest && isWithinReach {
			return true
		}
	}
	return false
}
