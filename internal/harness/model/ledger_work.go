package model

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// This file has what the harness's own actions, on work and on tenants, do to obligations.

func (l *Ledger) applyWork(change *history.Work) {
	if change.Terms != nil {
		l.give(change.ID, *change.Terms)
	}
	w := l.works[change.ID]
	if w == nil {
		return
	}
	switch change.Change {
	case history.WorkAdmitted:
		w.isAdmitted = true
	case history.EditSettled:
		w.isSettled = true
	case history.ResultInherited:
		w.inherits = true
	case history.InputUpdated:
		w.updates++
		l.disturbParts(w)
		for _, r := range w.results {
			l.endStay(r, ChangedByStep)
		}
	case history.ResultEdited, history.ResultDeleted:
		l.resultOf(w, change.Namespace).damage = change.Change
		l.endStaysOf(change.UID)
		l.disturbParts(w)
	case history.InputOverwritten:
		l.endWork(w)
	case history.WorkWithdrawn:
		l.endWork(w)
		l.live = slices.DeleteFunc(l.live, func(other *work) bool { return other == w })
	case history.InputsDeleted, history.InputsPurged:
		l.endWork(w)
		l.live = slices.DeleteFunc(l.live, func(other *work) bool { return other == w })
		w.ownsInputs = change.OwnsInputs || change.Change == history.InputsPurged
		for _, r := range w.results {
			l.oweCleanUp(r, change.Change == history.InputsPurged)
		}
	}
	l.causes.workChanged(l.state.Now, w, change.Change)
}

// disturbParts notes a change that may reach the other results of the same input. Those have the IDs next to w's.
func (l *Ledger) disturbParts(w *work) {
	first := w.id - history.WorkID(w.Part)
	for part := 0; ; part++ {
		other := l.works[first+history.WorkID(part)]
		if other == nil || other.Part != part {
			return
		}
		if other != w {
			other.disturbances = append(other.disturbances, change{at: l.state.Now})
		}
	}
}

func (l *Ledger) give(id history.WorkID, terms history.Terms) {
	w, name := &work{Terms: terms, id: id, givenAt: l.state.Now}, workName{terms.Probe, terms.Name, terms.Part}
	l.reuseName(w)
	l.works[id], l.live, l.named[name] = w, append(l.live, w), append(l.named[name], w)
	l.resultOf(w, w.Namespace)
}

// reuseName ends the clean-up of earlier work whose result the new work rightly brings back.
func (l *Ledger) reuseName(w *work) {
	for _, earlier := range l.named[workName{w.Probe, w.Name, w.Part}] {
		for _, r := range earlier.results {
			if r.namespace == w.Namespace || !w.Apart {
				l.lapse(r, Vanish, NameReused)
			}
		}
	}
}

func (l *Ledger) endWork(w *work) {
	w.hasLapsed = true
	for _, r := range w.results {
		l.endStay(r, WorkTakenBack)
		l.lapse(r, Appear, WorkTakenBack)
		l.lapse(r, StayAbsent, WorkTakenBack)
	}
}

// endStaysOf is for an object that a step damages. Several pieces of work may have it for their result.
func (l *Ledger) endStaysOf(uid string) {
	for _, w := range l.live {
		for _, r := range w.results {
			if r.kept != nil && r.kept.object.UID == uid {
				l.endStay(r, ChangedByStep)
			}
		}
	}
}

// oweCleanUp is for a result whose inputs are gone. The probe's promises decide whether it must follow them.
func (l *Ledger) oweCleanUp(r *result, wentWithNamespace bool) {
	w := r.work
	t, _ := l.state.Tenant(r.namespace)
	isOwn := r.namespace == w.Namespace
	mustFollowInput := w.GoneAfterDelete && w.ownsInputs && !w.MayBeOld && (isOwn || r.wasDone)
	switch {
	case !isOwn && !w.Shared, isOwn && w.isOffer, r.awaited != nil:
	case t.Member && mustFollowInput && (!t.isLeaving || isOwn && t.DeletingSince != 0):
		l.oweVanish(r, false, l.state.Now)
	case t.Member:
		if t.isLeaving && mustGoWithMembership(r, t) {
			l.oweVanish(r, true, l.state.Now)
		}
	case mustGoWithMembership(r, t):
		l.oweVanish(r, true, max(t.LeftAt, t.deletedAt))
	case wentWithNamespace && w.GoneAfterDelete && r.wasDone && t.LeftAt == t.deletedAt:
		// The tenant was a member until its inputs were deleted.
		l.oweVanish(r, false, l.state.Now)
	}
}

// mustGoWithMembership is also true of a result that was never seen done, if only this work can have made it.
func mustGoWithMembership(r *result, t Tenancy) bool {
	w := r.work
	return w.GoneAfterLeave && (r.wasDone || t.Former && (w.Shared || w.resultIsObject() && !w.MayBeOld))
}

func (l *Ledger) applyTenant(change *history.Tenant) {
	t, _ := l.state.Tenant(change.Namespace)
	switch change.Change {
	case history.Touched, history.ReleaseDue:
		return
	case history.Joined:
		l.join(change.Namespace)
	case history.Leaving, history.Deleting:
		l.endStaysIn(change.Namespace)
	case history.Left:
		l.leave(change.Namespace)
	case history.Deleted:
		l.deleteNamespace(change.Namespace, t.LeftAt == l.state.Now)
	}
	l.causes.membershipChanged(l.state.Now)
}

func (l *Ledger) endStaysIn(namespace string) {
	for _, r := range l.resultsIn(namespace) {
		l.endStay(r, TenantLeaving)
	}
}

// join ends what was owed to a namespace for being no member. A result whose inputs are gone must still vanish,
// unless the new membership brings back one that looks the same.
func (l *Ledger) join(namespace string) {
	for _, r := range l.resultsIn(namespace) {
		l.lapse(r, StayAbsent, TenantReturned)
		if w := r.work; !w.hasLapsed || w.MayBeOld || !w.InTenant && !w.ownsInputs {
			l.lapse(r, Vanish, TenantReturned)
		}
	}
}

// leave forgives the deletions that the subject has not handled yet, unless the probe promises a clean-up on leaving.
func (l *Ledger) leave(namespace string) {
	l.endStaysIn(namespace)
	for _, r := range l.resultsIn(namespace) {
		if !r.work.GoneAfterLeave {
			l.lapse(r, Vanish, TenantLeft)
			// A copy that stays behind is not owed a clean-up in a later membership either, until it is seen done there.
			r.wasDone = r.wasDone && r.namespace == r.work.Namespace
		} else if r.awaited != nil && r.awaited.Must == Vanish {
			l.oweVanish(r, true, l.state.Now)
		}
	}
}

func (l *Ledger) deleteNamespace(namespace string, wasMember bool) {
	l.endStaysIn(namespace)
	for _, r := range l.resultsIn(namespace) {
		r.needsCleanUp = r.needsCleanUp && !r.endsWithNamespace
		r.work.isOrphan = r.work.isOrphan || r.work.Namespace == namespace
		if wasMember && r.awaited != nil && r.awaited.ForLeave {
			l.oweVanish(r, true, l.state.Now)
		}
	}
}
