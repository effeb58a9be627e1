package model

import (
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// This file has the obligation to stay: a member keeps a finished result for as long as its input exists.

// kept is that obligation while it is open.
type kept struct {
	Obligation
	// object is zero for a result that is no object.
	object   history.Object
	lastSeen time.Duration
	// isConfirmed means that it has been reported as met.
	isConfirmed bool
}

// loss is a finished result that has been deleted, or has another UID.
type loss struct {
	*result
	sight history.Sight
	// The loss happened between from and to. They are equal if the subject's delete was seen.
	from, to time.Duration
	// deletedBy is the process that sent that delete.
	deletedBy string
	// hadSuccessor means that an object of another name took over as the result, with no gap between them.
	hadSuccessor bool
}

func (l *Ledger) followStay(r *result, sight history.Sight) {
	// A look that began before an update shows nothing about the result that is owed now.
	if sight.Edition != r.work.updates {
		return
	}
	k := r.kept
	switch {
	case k == nil:
	case sight.Gone, sight.Terminating, sight.Object.UID != "" && sight.Object.UID != k.object.UID:
		l.decideLoss(r, sight)
	case sight.Done:
		l.confirmStay(r, sight)
	}
	t, _ := l.state.Tenant(r.namespace)
	isOwed := t.Member && !t.isLeaving && t.DeletingSince == 0 && r.work.isOwedTo(r.namespace)
	if r.kept == nil && isOwed && (sight.Done || k != nil && sight.OnlyStatusDiffers) {
		r.kept = &kept{Obligation: l.newObligation(r, Stay), object: sight.Object, lastSeen: l.state.Now}
	}
}

func (l *Ledger) confirmStay(r *result, sight history.Sight) {
	k := r.kept
	if l.confirmsStay(r, sight) {
		o := k.Obligation
		o.Status, o.IsEvidence, o.Waited, o.Want, o.Saw = Met, true, l.state.Now-o.Since, sight.Want+" to stay", sight.Saw
		k.isConfirmed, l.decided = true, append(l.decided, o)
	}
	k.lastSeen = l.state.Now
	// A step has waited for the result after other work changed it, so it counts as finished anew.
	if r.awaited != nil && r.awaited.Must == Appear && l.otherInputsChanged(loss{result: r, to: l.state.Now}) {
		k.Since = l.state.Now
	}
}

// confirmsStay reports whether a sight is the first to show a result kept whose loss would have had no excuse.
func (l *Ledger) confirmsStay(r *result, sight history.Sight) bool {
	k := r.kept
	if k == nil || k.isConfirmed || !sight.Done || sight.Edition != r.work.updates || sight.Object.UID != k.object.UID {
		return false
	}
	_, isExcused := l.excuseFor(loss{result: r, sight: sight, from: k.lastSeen, to: l.state.Now})
	return !isExcused
}

func (l *Ledger) decideLoss(r *result, sight history.Sight) {
	lost, o := l.traceLoss(r, sight), r.kept.Obligation
	o.Want, o.Saw, o.Field, o.Process = sight.Want+" to stay", sight.Saw, sight.Field, lost.deletedBy
	if !sight.Gone && !sight.Terminating {
		o.Saw = "another in its place"
	}
	if lost.deletedBy != "" {
		o.Saw = fmt.Sprintf("%s after a delete from %s", o.Saw, lost.deletedBy)
	}
	o.Status, o.IsEvidence, o.Waited = Breached, true, max(lost.to-o.Since, 0)
	if excuse, isExcused := l.excuseFor(lost); isExcused {
		o.Status, o.IsEvidence, o.Excuse = Excused, false, excuse
	}
	r.work.inherits = r.work.inherits && sight.OnlyStatusDiffers
	r.kept, l.decided = nil, append(l.decided, o)
}

// traceLoss looks for the subject's delete among its writes since it made the result.
func (l *Ledger) traceLoss(r *result, sight history.Sight) loss {
	k := r.kept
	lost := loss{result: r, sight: sight, from: k.lastSeen, to: l.state.Now}
	lost.hadSuccessor = !sight.Gone && !sight.Terminating && sight.Object.Name != k.object.Name
	successorMade := false
	for _, w := range l.causes.writesSinceMade(r.work.Resource, k.object, k.Since) {
		successorMade = successorMade || w.created != "" && w.created == sight.Object.Name
		if w.IsDelete() && (w.Name == k.object.Name || w.Name == "") {
			lost.deletedBy, lost.from, lost.to, lost.hadSuccessor = w.Process, w.sentAt, w.sentAt, lost.hadSuccessor && successorMade
			break
		}
	}
	return lost
}

func (l *Ledger) endStay(r *result, why Excuse) {
	if r.kept != nil {
		o := r.kept.Obligation
		o.Status, o.Excuse, o.Waited = Lapsed, why, l.state.Now-o.Since
		r.kept, l.decided = nil, append(l.decided, o)
	}
}
