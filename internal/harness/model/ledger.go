package model

import (
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Ledger is the part of a State that knows what the subject owes for the work that it was given. Events open
// obligations, and sights of results decide them. The runner only looks at what is open, and records what it sees.
type Ledger struct {
	state *State
	works map[history.WorkID]*work
	// live is the work that has not been withdrawn, oldest first.
	live []*work
	// named holds the pieces of work that have had one name.
	named    map[workName][]*work
	accounts map[string]*account
	causes   causes
	// decided holds the obligations that the latest event decided.
	decided []Obligation
}

// work is a piece of work, and what the harness has done to it.
type work struct {
	history.Terms
	id      history.WorkID
	givenAt time.Duration
	updates int64
	// isAdmitted means that shared work is owed to every member, and not only to the one that it was given for.
	isAdmitted bool
	// hasLapsed means that its inputs are overwritten or withdrawn, so that no result is owed for it.
	hasLapsed bool
	// ownsInputs is known once they are deleted.
	ownsInputs bool
	// isOffer means that it was given to see it ignored, and isOrphan that the namespace it was given for has been deleted.
	isOffer, isOrphan bool
	// inherits means that its result may still be that of earlier work with the same name.
	inherits bool
	// isSettled goes with AfterEdit. It means that the subject has finished with that edit.
	isSettled bool
	// disturbances are the updates of its input and the damage to its parts, if its probe has several expectations.
	disturbances []change
	results      []*result
}

type workName struct {
	probe, name string
	part        int
}

// account is what the ledger keeps for one namespace.
type account struct {
	results map[history.WorkID]*result
	// lastCleanUp is when the latest obligation to vanish arose there.
	lastCleanUp time.Duration
}

// result is the result of one piece of work in one namespace. Shared work has one in each.
type result struct {
	work      *work
	namespace string
	// awaited is the open obligation to appear, vanish or stay absent, and kept the one to stay. Either may be nil.
	awaited *awaited
	kept    *kept

	// last is the latest sight, which was taken during step lastStep.
	last     history.Sight
	lastStep int
	wasDone  bool
	// endsWithNamespace means that it was last seen as an object in that namespace.
	endsWithNamespace bool
	// needsCleanUp means that it was seen done, and has not gone with its namespace since.
	needsCleanUp bool
	// damage is the latest that a step did to it.
	damage history.WorkChange
}

func newLedger(s *State) *Ledger {
	return &Ledger{state: s, works: map[history.WorkID]*work{}, named: map[workName][]*work{}, accounts: map[string]*account{}, causes: newCauses()}
}

// apply comes after the rest of the state has taken in the event.
func (l *Ledger) apply(e history.Event) {
	switch l.decided = nil; {
	case e.Work != nil:
		l.applyWork(e.Work)
	case e.Tenant != nil:
		l.applyTenant(e.Tenant)
	case e.Expect != nil:
		l.applyExpect(e.Expect)
	case e.Sight != nil:
		l.applySight(*e.Sight)
	case e.Stranger != nil && e.Stranger.KeyIn != "":
		l.endStaysOf(e.Stranger.KeyIn)
	case e.Outcome != nil:
		l.applyOutcome(e.Outcome)
	}
}

// Open returns what the runner still has to look at in a namespace, oldest work first.
func (l *Ledger) Open(namespace string) (open []Obligation) {
	for _, r := range l.resultsIn(namespace) {
		if r.awaited != nil {
			open = append(open, r.awaited.Obligation)
		}
		if r.kept != nil {
			open = append(open, r.kept.Obligation)
		}
	}
	return open
}

// Decided returns the obligations that the latest event met, breached, excused or let lapse.
func (l *Ledger) Decided() []Obligation { return l.decided }

// WorkFor returns the work for which a member is owed a result: its own, and the shared work of others.
func (l *Ledger) WorkFor(namespace string) (ids []history.WorkID) {
	for _, w := range l.live {
		if w.isOwedTo(namespace) {
			ids = append(ids, w.id)
		}
	}
	return ids
}

// resultIsObject is false if the result is the answer of a URL or of a Go function.
func (w *work) resultIsObject() bool { return w.Resource != "" }

func (w *work) isOwedTo(namespace string) bool {
	return !w.hasLapsed && (w.Namespace == namespace || w.isAdmitted)
}

// IsNews reports whether a sight is worth recording: it is the step's first of that result, differs from the one before,
// or decides an obligation. So is one in each timeouts.released of a result that must stay, which dates a later loss.
func (l *Ledger) IsNews(sight history.Sight) bool {
	r := l.accountOf(sight.Namespace).results[sight.Work]
	if r == nil || r.lastStep != l.state.Step.Number || sight.Done && r.kept != nil && l.state.Now-r.kept.lastSeen > l.state.limits.Released {
		return true
	}
	repeated := r.last
	if repeated.Began = sight.Began; repeated != sight {
		return true
	}
	return r.awaited != nil && l.judgeAwaited(r, sight).Status != Open || l.confirmsStay(r, sight)
}

func (l *Ledger) applySight(sight history.Sight) {
	w := l.works[sight.Work]
	if w == nil {
		return
	}
	r := l.resultOf(w, sight.Namespace)
	r.last, r.lastStep = sight, l.state.Step.Number
	if sight.Done {
		r.wasDone, r.needsCleanUp, r.endsWithNamespace = true, true, sight.Object.Namespace == r.namespace
	}
	l.followStay(r, sight)
	if r.awaited == nil {
		return
	}
	if o := l.judgeAwaited(r, sight); o.Status != Open {
		l.close(r, o)
	}
}

func (l *Ledger) accountOf(namespace string) *account {
	if l.accounts[namespace] == nil {
		l.accounts[namespace] = &account{results: map[history.WorkID]*result{}}
	}
	return l.accounts[namespace]
}

func (l *Ledger) resultOf(w *work, namespace string) *result {
	results := l.accountOf(namespace).results
	if results[w.id] == nil {
		results[w.id] = &result{work: w, namespace: namespace, lastStep: -1}
		w.results = append(w.results, results[w.id])
	}
	return results[w.id]
}

// resultsIn returns those for which something is owed or may yet be, oldest work first.
func (l *Ledger) resultsIn(namespace string) (found []*result) {
	results := l.accountOf(namespace).results
	for _, id := range slices.Sorted(maps.Keys(results)) {
		if r := results[id]; r.awaited != nil || !r.work.hasLapsed {
			found = append(found, r)
		}
	}
	return found
}

func (l *Ledger) newObligation(r *result, must Kind) Obligation {
	return Obligation{
		Work: r.work.id, Namespace: r.namespace, Probe: r.work.Probe, Resource: r.work.Resource, AfterEdit: r.work.AfterEdit, Must: must,
		CameInTurn: r.work.Order != "", NameWasTaken: r.work.NameWasTaken, Since: l.state.Now, Status: Open,
	}
}
