package probe

import (
	"github.com/kubechurn/kubechurn/internal/harness/history"
)

func (p *Prober) record(in *Input, change history.WorkChange) {
	p.recordWork(history.Work{ID: in.ID, Change: change})
}

func (p *Prober) recordWork(work history.Work) {
	if p.Record != nil {
		p.Record(history.Event{Work: &work})
	}
}

// recordGiven gives the work an ID, and records it with all that its probe promises.
func (p *Prober) recordGiven(w *Work) {
	if p.Record == nil {
		return
	}
	w.ID = history.WorkID(p.ids.Add(1))
	p.mu.Lock()
	if p.given == nil {
		p.given = map[history.WorkID]*Work{}
	}
	p.given[w.ID] = w
	p.mu.Unlock()
	p.recordWork(history.Work{ID: w.ID, Change: history.WorkGiven, Terms: &history.Terms{
		Namespace: w.Namespace, Probe: w.Probe.Name, Name: w.name, Resource: w.resource(), Inputs: len(w.Probe.Apply), Shape: w.Shape,
		GoneAfterLeave: w.Probe.GoneAfterLeave, GoneAfterDelete: w.Probe.GoneAfterDelete,
		MayBeOld: MayBeOld(w.Probe), SharesResult: w.sharesResult(), ShowsAsChange: w.Probe.Expect.Changed != "",
	}})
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
