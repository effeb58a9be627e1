package model

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// ProcessState is the state of one life of an instance: from a start of one replica until its next end.
type ProcessState struct {
	StartedAt time.Duration
	Watching  bool
	Samples   []TimedSample
	Memory    []*history.Memory
	Cycles    int
	// Terminated means that it has been told to stop.
	Terminated bool

	// earlierRequests is the ID of the last request before this life.
	earlierRequests                  int64
	ready, hasServed, panicked, over bool
	standsBy, hasWorked              bool
	tenures                          map[leaseKey]*tenure
	// startFault is the fault that hit a cluster-wide request while it was starting, and startHits all such requests.
	startFault string
	startHits  []activity
	// staleToken holds what it last tried with a token that had expired.
	staleToken map[activity]bool
}

func (p *ProcessState) answered(r *history.Request, response *history.Response) {
	if response.TokenExpired {
		p.staleToken[activityOf(r)] = true
	} else if len(p.staleToken) > 0 {
		delete(p.staleToken, activityOf(r))
	}
}

// HoldsExpiredToken reports whether some request was refused for that, and has not been made with a good one since.
func (p ProcessState) HoldsExpiredToken() bool { return len(p.staleToken) > 0 }

// AnyHoldsExpiredToken is HoldsExpiredToken for any process.
func (s *State) AnyHoldsExpiredToken() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.processes)), (*ProcessState).HoldsExpiredToken)
}

func (p *ProcessState) sent(r *history.Request) bool { return r.ID > p.earlierRequests && !p.over }

// isStarting reports whether the process is not yet both ready and watching. Many call themselves ready as soon as they listen.
func (p *ProcessState) isStarting() bool { return !p.hasServed && (!p.ready || !p.Watching) }

func (s *State) applyProcess(news *history.ProcessNews) {
	switch {
	case news.What == history.Started:
		delete(s.processes, news.Name)
		life := s.process(news.Name)
		life.StartedAt, life.earlierRequests, s.lastRestart = s.Now, s.lastRequest, s.Now
	case news.EndsLife():
		s.perturbed, s.killedAt, s.provenAt, s.silentAt = true, s.Now, 0, 0
		s.process(news.Name).over, s.process(news.Name).Terminated = true, news.What == history.Terminated
		s.retries.pending[activity{process: news.Name}] = pendingRetry{at: s.Now}
		s.lastRestart = s.Now
		s.outliveClaims(news.Name)
		l := s.lockingOf(news.Name)
		l.succeeding, l.askedAt, l.isRetaken = true, 0, false
		s.forgetMissing(news.Name)
		maps.DeleteFunc(s.refusedWrites, func(_ target, w RefusedWrite) bool { return w.Process == news.Name })
	case news.What == history.Replaced:
		s.forgetInstance(news.Name)
	case news.What == history.Ready:
		s.process(news.Name).ready = true
		s.recover(activity{process: news.Name})
	case news.What == history.Panicked:
		s.process(news.Name).panicked = true
	}
}

// forgetInstance stops waiting for an instance that will not be back.
func (s *State) forgetInstance(name string) {
	for a := range s.retries.pending {
		if a.process == name && a != leading(name) && (a.read || a.resource == "") {
			s.recover(a)
		}
	}
}

// recordHit notes a fault's hit that could rightly make the process exit: one on its Lease, or one while it is starting.
func (s *State) recordHit(r *history.Request, fault *FaultState) {
	life := s.process(r.Process)
	for _, t := range life.tenures {
		t.hadWatchCut = t.hadWatchCut || fault.Cuts
	}
	switch {
	case !life.sent(r):
	case s.scope(fault.Namespace) != "":
		life.startFault = ""
	case life.tenures[leaseKey{r.Namespace, r.Name}] != nil && r.IsForLease():
		life.tenures[leaseKey{r.Namespace, r.Name}].isContested = true
	case s.scope(r.Namespace) == "" && life.isStarting(),
		// A new release may migrate its tenants' objects before it starts to work, and exit if that fails.
		s.start == history.PreviousRelease && s.installedAt != 0 && life.StartedAt > s.installedAt && r.IsWork() && !life.hasServed:
		life.startFault, life.startHits = fault.Name, append(life.startHits, activityOf(r))
	}
}

// ExcuseFor says why a correct controller might exit now in the instance's place, or returns "".
func (s *State) ExcuseFor(instance string) string {
	life := s.process(instance)
	if s.IsBeyondExcuse(instance) {
		return ""
	}
	for key, t := range life.tenures {
		if t.isLost(s.Now) {
			return fmt.Sprintf("it had lost the Lease %s/%s", key.namespace, key.name)
		}
	}
	if s.start == history.NoOptionalCRDs && life.StartedAt < s.installedAt {
		return "the optional CRDs had come since its start"
	}
	awaitsRetry := slices.ContainsFunc(life.startHits, func(a activity) bool {
		_, pending := s.retries.pending[a]
		return pending
	})
	if life.startFault != "" && (life.isStarting() || awaitsRetry && !life.hasServed) {
		return fmt.Sprintf("fault %s had hit a request before it was ready", life.startFault)
	}
	return ""
}

// IsBeyondExcuse reports whether an exit of the instance is a crash, whatever led to it.
func (s *State) IsBeyondExcuse(instance string) bool {
	life := s.process(instance)
	return life.panicked || life.HoldsExpiredToken() || s.isHelper(instance)
}

func (s *State) isHelper(instance string) bool {
	return slices.Contains(s.helpers, history.ProcessOf(instance))
}

func (s *State) process(name string) *ProcessState {
	if s.processes[name] == nil {
		s.processes[name] = &ProcessState{tenures: map[leaseKey]*tenure{}, staleToken: map[activity]bool{}}
	}
	return s.processes[name]
}

// IsAnyStarting reports whether some process has been started and is not ready yet.
func (s *State) IsAnyStarting() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.processes)), func(life *ProcessState) bool { return !life.ready && !life.over })
}

// HasServed reports whether this life of it has seen fresh work done.
func (p ProcessState) HasServed() bool { return p.hasServed }

// RunsPreviousRelease reports whether an upgrade is still to come.
func (s *State) RunsPreviousRelease() bool {
	return s.start == history.PreviousRelease && s.installedAt == 0
}

// Process returns the state of an instance.
func (s *State) Process(name string) ProcessState { return *s.process(name) }

// remembersSince reports whether the same processes have run and led since then, on a view that only went forward,
// so that what they knew then they have had no cause to forget.
func (s *State) remembersSince(at time.Duration) bool { return at > s.lastRestart && !s.IsLeaderless() }
