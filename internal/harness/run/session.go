package run

import (
	"context"
	"errors"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/proxy"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/session/tenancy"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// ErrSubjectExited ends a session's context when a process exits by itself.
var ErrSubjectExited = errors.New("the subject exited")

// Session is one copy of a subject behind a proxy of its own, with the means to drive it.
type Session struct {
	Recorder   *history.Recorder
	Proxy      *proxy.Proxy
	Group      *launch.Group
	Prober     *probe.Prober
	Namespaces *tenancy.Namespaces

	env     *Environment
	abort   context.CancelCauseFunc
	watcher sync.WaitGroup
	undo    []func()
}

// SessionOptions adjust a session.
type SessionOptions struct {
	HTTP1 bool
	// FaultFreeWatches goes into the history.
	FaultFreeWatches map[string]int
}

// Open readies a session for a subject that Prepare has installed, and starts no process yet. The returned context
// also ends when a process exits or the control plane dies. Only one session may be open at a time.
func (e *Environment) Open(ctx context.Context, s *subject.Subject, options SessionOptions) (*Session, context.Context, error) {
	session := &Session{
		env:      e,
		Recorder: history.NewRecorder(history.Limits{Served: s.Timeouts.Served, Released: s.Timeouts.Released}, options.FaultFreeWatches),
	}
	ctx, session.abort = context.WithCancelCause(ctx)
	session.watcher.Go(func() {
		select {
		case <-e.Cluster.Died():
			session.abort(e.Cluster.Err())
		case <-ctx.Done():
		}
	})
	if err := session.assemble(ctx, s, options); err != nil {
		session.release()
		return nil, nil, err
	}
	return session, ctx, nil
}

func (s *Session) assemble(ctx context.Context, subj *subject.Subject, options SessionOptions) error {
	if subj.Exclusive {
		unlock, err := lockSubject(ctx, subj.Name)
		if err != nil {
			return err
		}
		s.undo = append(s.undo, unlock)
	}
	dir, removeDir, err := cluster.TempDir("subject")
	if err != nil {
		return err
	}
	s.undo = append(s.undo, removeDir)

	var names []string
	for _, process := range subj.Processes {
		names = append(names, process.Name)
	}
	s.Proxy, err = proxy.Start(proxy.Options{
		Upstream: s.env.upstream, Processes: names, HTTP1: options.HTTP1, Record: s.Recorder.Record, Kill: s.restart,
	})
	if err != nil {
		return err
	}
	httpClient := observe.NewClient()
	s.undo = append(s.undo, s.Proxy.Close, httpClient.CloseIdle)

	access := map[string]launch.Access{}
	for _, name := range names {
		url, ca := s.Proxy.Endpoint(name)
		access[name] = launch.Access{URL: url, CA: ca, Token: s.env.installed.tokens[name]}
	}
	s.Group, err = launch.Prepare(launch.Options{
		Subject: subj, Access: access, Recorder: s.Recorder, HTTP: httpClient, Dir: dir,
		Exited: func(string) { s.abort(ErrSubjectExited) },
	})
	if err != nil {
		return err
	}
	s.Prober = &probe.Prober{Objects: objects.NewClient(s.env.Cluster.Dynamic, s.env.Cluster.Mapper), HTTP: httpClient, Lookup: s.Group.Lookup}
	s.Namespaces = &tenancy.Namespaces{
		Client: s.env.Cluster.Typed.CoreV1().Namespaces(), Prober: s.Prober, Tenant: subj.Tenant, Recorder: s.Recorder,
	}
	return nil
}

func (s *Session) restart(process string) {
	if err := s.Group.Named(process).Restart(); err != nil {
		s.abort(err)
	}
}

// Close stops the subject and leaves a clean cluster, unless ctx has ended. forced says which processes did not stop
// when asked, and is no failure.
func (s *Session) Close(ctx context.Context) (forced, err error) {
	for _, process := range s.Group.Processes {
		process.FlushLog()
	}
	s.Recorder.StopJudging()
	s.Proxy.HealAll()
	forced = s.Group.Stop()
	s.release()
	if err := s.cleanCluster(ctx); err != nil {
		s.env.spoiled = errors.Join(errors.New("an earlier scenario could not be cleaned up"), err)
		return forced, s.env.explain(ctx, s.env.spoiled)
	}
	return forced, nil
}

func (s *Session) release() {
	s.abort(nil)
	s.watcher.Wait()
	for i := len(s.undo) - 1; i >= 0; i-- {
		s.undo[i]()
	}
}
