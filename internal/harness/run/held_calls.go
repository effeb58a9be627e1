package run

import (
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// freeHeldWorker is called when a tenant has waited long while a fault holds requests about another. A call that hangs
// rightly blocks the worker that made it, so a generic scenario lets such calls through. It goes on holding the lists
// and watches that fill a cache.
func (r *runner) freeHeldWorker(waiting string) {
	if !r.options.Generic {
		return
	}
	others := live.Ask(r.Recorder, func(s *model.State) []model.FaultState {
		_, others := s.ActiveFaults(waiting)
		return others
	})
	for _, fault := range others {
		if fault.EndsByItself {
			continue
		}
		if call := r.Proxy.Spare(fault.Name, r.profile.isCall); call != nil {
			r.Recorder.Record(history.Event{Note: fmt.Sprintf(
				"%s waited while fault %s held %s %s in %s, which fills no cache and may hold a worker, so such calls were let through",
				waiting, fault.Name, call.Verb, call.GroupResource(), call.Namespace)})
		}
	}
}

// isCall tells a request that does work from one that fills a cache: a watch, or a list of what is watched in tenants.
func (p *Profile) isCall(r *history.Request) bool {
	return !r.IsWatch() && (r.Verb != "list" || !slices.ContainsFunc(p.Requests, func(seen *history.Request) bool {
		return seen.IsWatch() && seen.Namespace == ProfileTenant && seen.GroupResource() == r.GroupResource() &&
			history.ProcessOf(seen.Process) == history.ProcessOf(r.Process)
	}))
}
