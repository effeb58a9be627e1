package model

import (
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// This file has the obligations that a step waits for: to appear, to vanish and to stay absent.

// awaited is such an obligation while it is open.
type awaited struct {
	Obligation
	// round is nil unless the obligation is to appear, or is about work that was offered.
	round *round
	// due is a step's own deadline for a clean-up, or 0.
	due time.Duration
}

// round is the obligations that one expectation opened together.
type round struct {
	history.Expect
	since      time.Duration
	open       int
	isBreached bool
}

func (l *Ledger) applyExpect(e *history.Expect) {
	t, _ := l.state.Tenant(e.Namespace)
	if e.That == history.WithdrawnGone {
		l.oweCleanUpAgain(e)
		return
	}
	shared := &round{Expect: *e, since: l.state.Now}
	for _, w := range l.live {
		isOwn, isFresh := w.Namespace == e.Namespace, slices.Contains(e.Fresh, w.id)
		switch {
		case len(e.Probes) > 0 && !slices.Contains(e.Probes, w.Probe), e.OnlyFresh && !isFresh:
		case e.That == history.ResultsDone && w.isOwedTo(e.Namespace):
			// Only a result that has appeared can be asked to last. Shared work may have come since the step waited.
			if r := l.resultOf(w, e.Namespace); e.For == 0 || r.last.Done {
				l.oweAppear(r, shared)
			}
		case e.That == history.FreshIgnored && isFresh:
			l.oweIgnored(l.resultOf(w, e.Namespace), shared)
		case e.That == history.ResultsGone && isOwn, e.That == history.NoCopies && !isOwn && w.isOwedTo(e.Namespace) && t.Former:
			if r := l.resultOf(w, e.Namespace); mustGoWithMembership(r, t) {
				l.oweVanish(r, true, t.LeftAt)
			}
		case e.That == history.NoCopies && !isOwn && (w.isOwedTo(e.Namespace) || l.wouldBeStray(w, t)):
			r := l.resultOf(w, e.Namespace)
			r.awaited = &awaited{Obligation: l.newObligation(r, StayAbsent)}
			r.awaited.Since = w.givenAt
		}
	}
}

func (l *Ledger) oweCleanUpAgain(e *history.Expect) {
	for _, id := range e.Fresh {
		if w := l.works[id]; w != nil {
			r := l.resultOf(w, e.Namespace)
			if l.oweCleanUp(r, false); r.awaited != nil && e.Within > 0 {
				r.awaited.due = l.state.Now + e.Within
			}
		}
	}
}

// wouldBeStray reports whether the result of another tenant's work could be in this namespace only by a mistake:
// the work has a name of its own, and was given when the subject had no more to do there.
func (l *Ledger) wouldBeStray(w *work, t Tenancy) bool {
	isAfterRelease := t.Joins == 0 || t.releasedAt != 0 && w.givenAt >= t.releasedAt
	return t.exists && isAfterRelease && !w.hasLapsed && w.Apart && !w.MayBeOld && !w.ShowsAsChange && len(l.named[workName{w.Probe, w.Name, w.Part}]) == 1
}

func (l *Ledger) oweAppear(r *result, in *round) {
	o := l.newObligation(r, Appear)
	if o.Follows, o.ForWitness = r.damage, in.Witness; o.Follows == "" && r.work.updates > 0 {
		o.Follows = history.InputUpdated
	}
	r.awaited = &awaited{Obligation: o, round: in}
	in.open++
}

func (l *Ledger) oweIgnored(r *result, in *round) {
	o := l.newObligation(r, StayAbsent)
	o.Offered, r.work.isOffer = true, true
	r.awaited = &awaited{Obligation: o, round: in}
	in.open++
}

func (l *Ledger) oweVanish(r *result, forLeave bool, since time.Duration) {
	o := l.newObligation(r, Vanish)
	o.ForLeave, o.Since = forLeave, since
	r.awaited = &awaited{Obligation: o}
	account := l.accountOf(r.namespace)
	account.lastCleanUp = max(account.lastCleanUp, since)
}

// judgeAwaited returns what a sight makes of the result's open obligation. It changes nothing.
//
// An obligation is breached only by a look that began after its deadline, so that a slow harness never blames the subject.
func (l *Ledger) judgeAwaited(r *result, sight history.Sight) Obligation {
	a := r.awaited
	o := a.Obligation
	o.Due, o.Waited, o.Saw, o.Field = l.deadlineOf(a), l.state.Now-o.Since, sight.Saw, ""
	isLate, hasLasted := sight.Began > o.Due.At, a.round == nil || sight.Began >= a.round.since+a.round.For
	var holds bool
	switch o.Must {
	case Appear:
		holds, o.IsEvidence, o.Want, o.Field = sight.Done, true, sight.Want+remarkOn(r), sight.Field
	case Vanish:
		holds, o.IsEvidence, o.Want = sight.Gone, r.needsCleanUp, sight.WantGone
	default:
		holds, o.IsEvidence, o.Want = !sight.Done, o.Offered, sight.WantGone
	}
	t, _ := l.state.Tenant(r.namespace)
	switch {
	case holds && hasLasted:
		o.Status = Met
	case holds:
	case o.Must == Appear && sight.InputsGone && (r.work.isOrphan || r.namespace != r.work.Namespace):
		o.Status, o.Excuse = Excused, InputsDeletedBySubject
	case o.Must == Appear && r.work.Order != "" && sight.Reports == history.ReportsEnd && sight.Began > o.Since+l.state.limits.Released:
		o.Status, o.Excuse = Excused, EndedForLateInput
	case o.Must == Appear && t.PodEndedAt > r.work.givenAt && (sight.Reports == history.ReportsEnd || sight.Reports == history.ReportsFailure):
		o.Status, o.Excuse = Excused, EndedWithItsPod
	case o.Offered && t.Former && !isLate:
		o.Status, o.Excuse = Excused, RacedTheLeave
	case o.Offered, isLate, o.Must == Appear && a.round.For > 0:
		o.Status = Breached
	}
	if o.Offered && !holds {
		o.Want, o.Saw = "fresh work ignored", sight.Want
	}
	return o
}

// remarkOn says how work that is awaited differs from fresh work of the tenant's own.
func remarkOn(r *result) string {
	switch a := r.awaited; {
	case r.namespace != r.work.Namespace:
		return " (from an input that all members share)"
	case a.AfterEdit != "":
		return " (after the change " + a.AfterEdit + ")"
	case a.Follows == history.InputUpdated:
		return " (after an update)"
	case a.Follows != "":
		return " (restored after damage)"
	case r.work.Order != "":
		return " (with the inputs given in the order " + r.work.Order + ")"
	case r.work.NameWasTaken:
		return " (once the stranger's object of that name had gone)"
	case !slices.Contains(a.round.Fresh, a.Work):
		return " (earlier work)"
	}
	return ""
}

func (l *Ledger) deadlineOf(a *awaited) Deadline {
	t, _ := l.state.Tenant(a.Namespace)
	switch {
	case a.due != 0:
		return Deadline{At: a.due}
	case a.Must == Appear:
		return l.state.serveDeadline(a.Since, a.round.Within)
	case a.Offered && !t.Former:
		return Deadline{}
	case a.Must == StayAbsent, a.ForLeave && t.releaseDue != 0:
		return l.state.ReleaseDeadline(a.Namespace)
	}
	// Results that go one after the other have one deadline, since the same faults may have held up all of them.
	latest := l.accountOf(a.Namespace).lastCleanUp
	due := l.state.CleanUpDeadline(a.Namespace, latest)
	if due.MovedBy == "" && latest-a.Since > l.state.limits.Quiet {
		due.MovedBy = "a later clean-up in the same namespace"
	}
	return due
}

// lapse ends the result's open obligation, if it is of that kind.
func (l *Ledger) lapse(r *result, must Kind, why Excuse) {
	if r.awaited != nil && r.awaited.Must == must {
		o := r.awaited.Obligation
		o.Status, o.Excuse, o.Waited = Lapsed, why, l.state.Now-o.Since
		l.close(r, o)
	}
}

func (l *Ledger) close(r *result, decided Obligation) {
	in := r.awaited.round
	r.awaited, l.decided = nil, append(l.decided, decided)
	if in == nil {
		return
	}
	in.open, in.isBreached = in.open-1, in.isBreached || decided.Status == Breached
	if in.open > 0 {
		return
	}
	if givenAt, proves := l.provesAlive(in); proves {
		l.state.workWasDone(givenAt)
	} else {
		l.state.silenceEnded()
	}
}

// provesAlive reports whether a finished round had fresh work of every probe done, some of which no old result could
// pass for. It returns when that work was given.
func (l *Ledger) provesAlive(in *round) (givenAt time.Duration, proves bool) {
	if in.That != history.ResultsDone || in.isBreached || in.For > 0 || len(in.Probes) > 0 || len(in.Fresh) == 0 {
		return 0, false
	}
	givenAt = in.since
	for _, id := range in.Fresh {
		if w := l.works[id]; w != nil {
			givenAt, proves = min(givenAt, w.givenAt), proves || in.Witness || !w.MayBeOld
		}
	}
	return givenAt, proves
}
