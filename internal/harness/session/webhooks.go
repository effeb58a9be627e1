package session

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
)

// Start brings the subject to where it can take a first tenant: its processes are ready, the webhooks that it was seen
// to register are in effect, and the subject file's set-up is done.
func (s *Session) Start(ctx context.Context, own OwnWebhooks) error {
	return s.start(ctx, func() error { return s.awaitOwnWebhooks(ctx, own) })
}

// StartFirst is Start for when it is not known yet which webhooks the subject registers. It finds out.
func (s *Session) StartFirst(ctx context.Context) (own OwnWebhooks, err error) {
	err = s.start(ctx, func() (err error) {
		own, err = s.learnOwnWebhooks(ctx)
		return err
	})
	return own, err
}

// start registers the manifests' webhooks before it starts the processes, which may fill in their caBundles.
func (s *Session) start(ctx context.Context, awaitWebhooks func() error) error {
	if err := s.host.Cluster.AddWebhooks(ctx, s.host.installed.plan.Configurations); err != nil {
		return err
	}
	s.isServing.Store(true)
	if err := s.Group.Start(ctx); err != nil {
		return err
	}
	if err := awaitWebhooks(); err != nil {
		return err
	}
	return s.Namespaces.SetUp(ctx, s.Timeouts.Ready)
}

func (s *Session) routeWebhooks(context.Context) (teardown, error) {
	stop := s.host.Cluster.Route(s.router.Dial)
	return neverFails(func() {
		s.isServing.Store(false)
		stop()
	}), nil
}

// injectCAs stands in for cert-manager's CA injector for as long as the session lasts.
func (s *Session) injectCAs(ctx context.Context) (teardown, error) {
	s.startInjecting(ctx)
	return neverFails(func() { s.stopInjecting() }), nil
}

func (s *Session) startInjecting(ctx context.Context) {
	if s.stopInjecting = func() {}; s.Subject.HasWorkload() {
		s.stopInjecting = sync.OnceFunc(s.host.installed.plan.InjectCAs(ctx, s.host.Cluster))
	}
}

// retryWhileWebhookIsDown makes the harness's own requests wait for a webhook whose process is restarting. They give up
// if a step has stopped a process, if the ready timeout passes, or sooner while a fault is active.
func (s *Session) retryWhileWebhookIsDown(transport http.RoundTripper) http.RoundTripper {
	return webhook.RetryTransport{Transport: transport, Deadline: func() poll.Expired {
		atLatest, underFaults := poll.After(s.Timeouts.Ready), poll.After(s.Timeouts.Released)
		return func() bool {
			return !s.isServing.Load() || slices.ContainsFunc(s.Group.Processes(), (*launch.Process).IsDown) || atLatest() ||
				underFaults() && slices.ContainsFunc(live.Ask(s.Recorder, (*model.State).Faults), func(f model.FaultState) bool { return f.Active })
		}
	}}
}
