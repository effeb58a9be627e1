package model

import (
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Excuse is a reason why a correct controller need not keep an obligation. Its text ends the sentence "This is no
// violation, because".
type Excuse string

// After these actions of the harness, an obligation lapses.
const (
	ChangedByStep  Excuse = "a step updated the work or damaged the result, and a controller may put that right by replacing the result"
	WorkTakenBack  Excuse = "the harness withdrew or overwrote the input"
	TenantLeaving  Excuse = "the tenant is leaving or being deleted, which the subject may see before the harness has finished"
	TenantLeft     Excuse = "the tenant left before the subject had cleaned up, and the probe promises no clean-up after a leave"
	TenantReturned Excuse = "the namespace became a member, which rightly brings that result back"
	NameReused     Excuse = "later work has the same name, and so the same result"
)

// These excuse a result that does not appear, or does not stay absent.
const (
	InputsDeletedBySubject Excuse = "the subject deleted its input, which was given for another tenant or for a namespace that has been deleted since, as a controller may"
	EndedForLateInput      Excuse = "its inputs came one at a time, and their status says that the work has failed for good, as that of a task that runs once may"
	EndedWithItsPod        Excuse = "a Pod that runs to completion has failed, and the status of the input reports a failure"
	RacedTheLeave          Excuse = "the work was done before the release deadline, when the subject may not have seen the leave yet"
)

// These excuse the loss of a finished result.
const (
	InputsGone        Excuse = "its input was deleted too, and a result may follow its input"
	OnlyStatusChanged Excuse = "the same object is still there and only its status differs, which may rightly tell of trouble"
	ReplacedWithNoGap Excuse = "an object of another name took over before it was deleted, as in a rolling update"
	Inherited         Excuse = "it was the result of earlier work with the same name, which a controller may replace"
	OtherInputChanged Excuse = "other work shares that object, and an input or a membership that it may depend on changed just before"
	StillSettling     Excuse = "it went within timeouts.quiet of being finished, when the subject may not have seen all its inputs yet"
	StillChanging     Excuse = "the subject had not finished with a change of the input, which it may carry out by replacing the result"
	ViewWasSkewed     Excuse = "an old view of one resource beside a fresh view of the others showed it as unwanted, and it holds no data"
	PartChanged       Excuse = "a step updated or damaged another result of the same input just before, which this one may depend on"
	AppliedByStep     Excuse = "a step wrote an object just before, in this tenant or outside all tenants, from which the result may be made"
	PodsFailed        Excuse = "the Pods of the tenant were failing just before, which a controller may answer by replacing or withdrawing the result"
	ChangedByConflict Excuse = "a conflict fault changed an object just before, in this tenant or outside all tenants"
	QuickRejoin       Excuse = "the tenant came back before it was released, so the subject may still be acting on the leave"
	MemoryLost        Excuse = "the result is a URL, which a controller answers from memory that it must fill again after a restart, a change of leader or a stale list"
)

// lossExcuses is the one table of when a lost result is excused. The first row that applies is the one that is shown.
//
// A loss has the work, the obligation to stay (kept), and the span of time in which the result went (from and to).
var lossExcuses = []struct {
	excuse  Excuse
	applies func(*Ledger, loss) bool
}{
	{InputsGone, func(_ *Ledger, lost loss) bool { return lost.sight.InputsGone }},
	{OnlyStatusChanged, func(_ *Ledger, lost loss) bool { return lost.sight.OnlyStatusDiffers }},
	{ReplacedWithNoGap, func(_ *Ledger, lost loss) bool { return lost.hadSuccessor }},
	{Inherited, func(_ *Ledger, lost loss) bool { return lost.work.inherits }},
	{OtherInputChanged, (*Ledger).otherInputsChanged},
	{StillSettling, func(l *Ledger, lost loss) bool {
		// With several inputs, an update or other work on the same object, a first result may be made from only a part.
		w := lost.work
		return (w.Inputs > 1 || w.updates > 0 || w.SharesResult) && lost.to < lost.kept.Since+l.state.limits.Quiet
	}},
	{StillChanging, func(_ *Ledger, lost loss) bool { return lost.work.AfterEdit != "" && !lost.work.isSettled }},
	{ViewWasSkewed, func(l *Ledger, lost loss) bool {
		return !history.HoldsData(lost.work.Resource) && slices.ContainsFunc(l.state.Faults(), func(f FaultState) bool {
			return f.Rewinds && f.Skews && f.Hits > 0 && f.FirstHit <= lost.to
		})
	}},
	{PartChanged, func(l *Ledger, lost loss) bool { return l.mayFollowFrom(lost, lost.work.disturbances, 0) }},
	{AppliedByStep, func(l *Ledger, lost loss) bool { return l.mayFollowFrom(lost, l.causes.applies, lost.work.givenAt) }},
	{PodsFailed, func(l *Ledger, lost loss) bool {
		t, _ := l.state.Tenant(lost.namespace)
		return t.PodsFail || l.mayFollowFrom(lost, l.causes.podFailures, lost.work.givenAt)
	}},
	{ChangedByConflict, func(l *Ledger, lost loss) bool { return l.mayFollowFrom(lost, l.causes.conflicts, lost.work.givenAt) }},
	{QuickRejoin, func(l *Ledger, lost loss) bool {
		t, _ := l.state.Tenant(lost.namespace)
		return t.QuickRejoinAt != 0 && lost.to <= l.state.CleanUpDeadline(lost.namespace, t.QuickRejoinAt).At
	}},
	{MemoryLost, func(l *Ledger, lost loss) bool {
		return !lost.work.resultIsObject() && !l.state.remembersSince(lost.kept.lastSeen)
	}},
}

// Excuses lists all that can excuse an obligation of that kind, or make it lapse.
func Excuses(must Kind) []Excuse {
	switch must {
	case Appear:
		return []Excuse{WorkTakenBack, InputsDeletedBySubject, EndedForLateInput, EndedWithItsPod}
	case Vanish:
		return []Excuse{TenantLeft, TenantReturned, NameReused}
	case StayAbsent:
		return []Excuse{WorkTakenBack, TenantReturned, RacedTheLeave}
	case Stay:
		excuses := []Excuse{ChangedByStep, WorkTakenBack, TenantLeaving}
		for _, row := range lossExcuses {
			excuses = append(excuses, row.excuse)
		}
		return excuses
	}
	return nil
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

// mayFollowFrom reports whether one of the changes after that time can have caused the loss. It must have come shortly
// before the loss, and be within the result's reach: in its tenant or outside all tenants.
func (l *Ledger) mayFollowFrom(lost loss, changes []change, after time.Duration) bool {
	for _, c := range slices.Backward(changes) {
		if c.at <= after {
			break
		}
		// A subject has timeouts.served to react to anything, and longer if faults have held it up.
		latest := max(c.at+l.state.limits.Served, l.state.CleanUpDeadline(lost.namespace, c.at).At)
		// The exception is a shared object outside the tenant's namespace, which may be made from the inputs of any tenant.
		isWithinReach := l.state.concerns(c.namespace, lost.namespace) || lost.work.SharesResult && lost.kept.object.Namespace != lost.namespace
		if c.at <= lost.to && lost.from <= latest && isWithinReach {
			return true
		}
	}
	return false
}
