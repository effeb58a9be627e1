package probe

import (
	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func (p *Prober) record(in *Input, change history.WorkChange) {
	for _, id := range in.ids {
		p.recordWork(history.Work{ID: id, Change: change})
	}
}

func (p *Prober) recordWork(work history.Work) {
	if p.Record != nil {
		p.Record(history.Event{Work: &work})
	}
}

// recordGiven gives each part of the work an ID, and records it with all that its probe promises.
func (p *Prober) recordGiven(whole *Work) {
	if p.Record == nil {
		return
	}
	p.mu.Lock()
	if p.given == nil {
		p.given = map[history.WorkID]*Work{}
	}
	for _, w := range whole.parts {
		w.ID = history.WorkID(p.ids.Add(1))
		w.ids, p.given[w.ID] = append(w.ids, w.ID), w
	}
	p.mu.Unlock()
	for i, w := range whole.parts {
		target, _ := w.target.(objectTarget)
		canGo := !target.holdsForNone()
		p.recordWork(history.Work{ID: w.ID, Change: history.WorkGiven, Terms: &history.Terms{
			Namespace: w.Namespace, Probe: w.Probe.Name, Part: i, Name: w.name, Resource: w.Resource(), Inputs: len(w.Probe.Apply), Shape: w.Shape,
			GoneAfterLeave: w.Part.GoneAfterLeave && canGo, GoneAfterDelete: w.Part.GoneAfterDelete && canGo,
			MayBeOld: MayBeOld(w.Part), SharesResult: w.sharesResult(), ShowsAsChange: w.Part.ShowsAsChange(), AfterEdit: w.afterEdit,
			Order: w.describeOrder(), NameWasTaken: w.nameWasTaken,
		}})
	}
}

// recordAdmitted records that the API server has accepted all of a shared input. From then on, every tenant is owed a
// result for it.
func (w *Work) recordAdmitted() {
	if w.Shared && !w.admitted.Swap(true) {
		w.prober.record(w.Input, history.WorkAdmitted)
	}
}

// WorkIn returns the work with that ID, with its result expected in the namespace.
func (p *Prober) WorkIn(namespace string, id history.WorkID) (*Work, error) {
	p.mu.Lock()
	w := p.given[id]
	p.mu.Unlock()
	if w.Namespace == namespace {
		return w, nil
	}
	return w.SeenFrom(namespace)
}
