package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/route"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Session is one copy of a subject behind its own proxy, with the clients that steps use to drive it.
type Session struct {
	Subject    *subject.Subject
	Timeouts   subject.Timeouts
	Recorder   *live.Recorder
	Proxy      *proxy.Proxy
	Group      *launch.Group
	Prober     *probe.Prober
	Namespaces *tenancy.Namespaces

	host      *Host
	options   Options
	dir       string
	originals *objects.Originals
	abort     context.CancelCauseFunc
	teardowns []teardown
	cleanUps  cleanUps
	// observers is the set of each *WriteObserver.
	observers sync.Map
	// containers has the first of each instance, and opened all that must be closed.
	containers map[string]*pod.Container
	opened     []*pod.Container
	// instances has the replicas of each process, init containers included.
	instances     map[string][]instance
	installed     atomic.Pointer[subject.Subject]
	stopInjecting func()
	// failingPods is the set of namespaces whose Pods have been made to fail.
	failingPods sync.Map
	router      *route.Router
	// commands is the set of each Command that was run.
	commands sync.Map
	// isServing is set from the subject's start until the teardown. Only then is it worth waiting for its webhooks.
	isServing atomic.Bool
}

type instance struct {
	name    string
	replica int
	spec    subject.Process
}

// Options adjust a session.
type Options struct {
	HTTP1 bool
	// TraceAncestors has Go programs record who started each goroutine. That helps to find the source of a leak, but
	// would distort a benchmark.
	TraceAncestors bool
	// Timeouts, if set, replace the subject's own.
	Timeouts subject.Timeouts
	// Scenario, Generic, Start and Baseline go into the history.
	Start    history.Start
	Scenario string
	Generic  bool
	Baseline history.Baseline
}

// component sets up one part of a session, and returns the function that tears it down.
type component func(context.Context) (teardown, error)

type teardown func(context.Context) error

func neverFails(undo func()) teardown {
	return func(context.Context) error {
		undo()
		return nil
	}
}

// Open installs the subject if necessary and sets up a session, but starts no process yet. The returned context also
// ends when a process crashes, the control plane dies or the harness runs out of file descriptors.
func (h *Host) Open(parent context.Context, subj *subject.Subject, options Options) (*Session, context.Context, error) {
	if err := cmp.Or(h.Err(), h.previous[subj].StillRunning()); err != nil {
		return nil, nil, err
	}
	if err := h.install(parent, installedAt(options.Start, subj), subj); err != nil {
		return nil, nil, h.Explain(parent, err)
	}
	s := &Session{Subject: subj, Timeouts: cmp.Or(options.Timeouts, subj.Timeouts), host: h, options: options}
	s.installed.Store(h.installed.subject)
	s.Recorder = live.NewRecorder(history.History{
		Scenario: options.Scenario, Generic: options.Generic, Start: options.Start, Helpers: subj.Helpers(), Baseline: options.Baseline,
		Limits: history.Limits(s.Timeouts),
	})
	h.recorder.Store(s.Recorder)
	ctx, abort := context.WithCancelCause(parent)
	s.abort = abort
	for _, setUp := range []component{
		s.abortIfClusterDies, s.watchDescriptors, s.lock, s.trackWrites, s.makeDir, s.startProxy, s.openContainers, s.route,
		s.prepareProcesses, s.answerForPods, s.routeWebhooks, s.injectCAs, s.watchForStarvation,
	} {
		undo, err := setUp(ctx)
		if err != nil {
			return nil, nil, h.Explain(parent, errors.Join(err, s.takeDown(parent)))
		}
		s.teardowns = append(s.teardowns, undo)
	}
	return s, ctx, nil
}

// StopJudging marks the start of the teardown in the history. From then on, an exit does not count as a crash.
func (s *Session) StopJudging() {
	for _, process := range s.Group.Processes() {
		process.FlushLog()
	}
	s.Recorder.StopJudging()
}

// Close stops the subject and leaves a clean cluster, unless ctx has ended.
func (s *Session) Close(ctx context.Context) error {
	s.StopJudging()
	s.Proxy.HealAll()
	if s.host.OnClose != nil {
		defer func() { s.host.OnClose(s.Recorder.History()) }()
	}
	if err := s.takeDown(ctx); err != nil {
		return s.host.Explain(ctx, err)
	}
	return nil
}

// takeDown tears the components down in reverse order, so that each ends while those that it depends on are still up.
func (s *Session) takeDown(ctx context.Context) (err error) {
	defer s.abort(nil)
	for _, undo := range slices.Backward(s.teardowns) {
		err = errors.Join(err, undo(ctx))
	}
	return err
}

// SkippedManifests names what was left out of the installation, each with its reason.
func (s *Session) SkippedManifests() []string { return s.host.installed.skipped }

func (s *Session) abortIfClusterDies(ctx context.Context) (teardown, error) {
	var following sync.WaitGroup
	following.Go(func() {
		select {
		case <-s.host.Cluster.Died():
			s.abort(s.host.Cluster.Err())
		case <-ctx.Done():
		}
	})
	return neverFails(func() {
		s.abort(nil)
		following.Wait()
	}), nil
}

func (s *Session) lock(ctx context.Context) (teardown, error) {
	if !IsExclusive(s.Subject) {
		return neverFails(func() {}), nil
	}
	unlock, err := lockSubject(ctx, s.Subject.Name)
	return neverFails(unlock), err
}

func (s *Session) makeDir(context.Context) (teardown, error) {
	dir, remove, err := cluster.TempDir("subject")
	s.dir = dir
	return neverFails(remove), err
}

func (s *Session) startProxy(context.Context) (_ teardown, err error) {
	var names []string
	for _, process := range s.Subject.Processes {
		names = append(names, process.Instances()...)
	}
	s.Proxy, err = proxy.Start(proxy.Options{
		Upstream: s.host.upstream, Processes: names, Helpers: s.Subject.Helpers(), HTTP1: s.options.HTTP1,
		Record: s.Recorder.Record, Kill: func(instance string) { s.Group.RestartInstance(instance) }, BeforeWrite: s.beforeWrite,
		BumpVersion: func(ctx context.Context, r *history.Request) bool {
			_, err := s.Prober.Objects.BumpVersion(ctx, refOf(r, r.Name))
			return err == nil
		},
	})
	if err != nil {
		return nil, err
	}
	return neverFails(s.Proxy.Close), nil
}

func (s *Session) route(context.Context) (teardown, error) {
	c := s.host.Cluster
	s.router = route.New(c.Typed, func() []*launch.Process { return s.Group.Processes() }, http.HandlerFunc(c.ServePod))
	return neverFails(s.router.Close), nil
}

func (s *Session) accessFor(process subject.Process, instance string) launch.Access {
	namespace, _, _ := strings.Cut(process.ServiceAccount, "/")
	url, ca := s.Proxy.Endpoint(instance)
	return launch.Access{
		URL: url, CA: ca, Token: s.host.installed.tokens[process.Name], Namespace: namespace,
		Serve: func(listener net.Listener) { s.Proxy.Serve(instance, listener) },
	}
}

func (s *Session) prepareProcesses(ctx context.Context) (_ teardown, err error) {
	access := map[string]launch.Access{}
	s.instances = map[string][]instance{}
	for _, process := range s.Installed().Processes {
		for i, name := range process.Instances() {
			access[name], s.instances[process.Name] = s.accessFor(process, name), append(s.instances[process.Name], instance{name, i + 1, process})
		}
	}
	client := endpoint.NewClient()
	s.Group, err = launch.Prepare(launch.Options{
		Subject: s.Installed(), ReadyWithin: s.Timeouts.Ready, Access: access, Containers: maps.Clone(s.containers), Cluster: s.router,
		Recorder: s.Recorder, HTTP: client, Dir: s.dir,
		ProbeAgent: pod.ProbeAgent(s.host.Cluster.Version), TraceAncestors: s.options.TraceAncestors,
		Abort: s.abort, Died: func(instance string) { s.freeLeases(ctx, instance) },
	})
	if err != nil {
		return nil, err
	}
	s.host.previous[s.Subject] = s.Group
	s.Prober.HTTP, s.Prober.Lookup = client, s.Group.Lookup
	return neverFails(func() {
		if forced := s.Group.Stop(); forced != nil {
			s.Recorder.Record(history.Event{Note: forced.Error()})
		}
		if s.Group.StillRunning() == nil {
			delete(s.host.previous, s.Subject)
		}
		client.CloseIdle()
	}), nil
}
