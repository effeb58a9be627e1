package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Many controllers register their webhooks some time after they are ready. A tenant that came before that would get
// past them, and the controller would be blamed for what follows.

// registrationPause is the longest that a subject is taken to need between two of its webhook configurations.
const registrationPause = 2 * time.Second

// OwnWebhooks are the names of the webhooks that a subject registers or completes itself.
type OwnWebhooks []string

// learnOwnWebhooks waits for a subject that could register webhooks to do so, for up to a third of timeouts.ready.
func (s *Session) learnOwnWebhooks(ctx context.Context) (own OwnWebhooks, err error) {
	if could, err := s.couldRegisterWebhooks(ctx); !could {
		return nil, err
	}
	var active map[string]bool
	givesUp, atLatest := poll.After(s.Timeouts.Ready/3), poll.After(s.Timeouts.Ready)
	if _, err := poll.Until(ctx, atLatest, func() (_ bool, err error) {
		lastWrite := s.lastWebhookWrite()
		active, err = s.host.Cluster.ActiveWebhooks(ctx)
		if lastWrite != 0 && s.Recorder.Now()-lastWrite < registrationPause {
			return false, err
		}
		return lastWrite != 0 && len(active) > 0 || givesUp(), err
	}); err != nil || s.lastWebhookWrite() == 0 {
		return nil, err
	}
	return slices.Sorted(maps.Keys(active)), s.host.Cluster.AwaitAdmission(ctx)
}

// couldRegisterWebhooks is true of a subject that a Service leads to, and that may write webhook configurations.
func (s *Session) couldRegisterWebhooks(ctx context.Context) (could bool, err error) {
	return s.host.installed.plan.HasService() && slices.ContainsFunc(s.Subject.Processes, func(p subject.Process) bool {
		if p.Workload != nil && err == nil {
			could, err = s.host.Cluster.MayWriteWebhooks(ctx, pod.AccountOf(p))
		}
		return could
	}), err
}

// lastWebhookWrite returns when the subject last sent a write of a webhook configuration, or 0.
func (s *Session) lastWebhookWrite() time.Duration {
	for _, e := range slices.Backward(s.Recorder.History().Events) {
		if r := e.Request; r != nil && !r.IsRead() && (r.Resource == "mutatingwebhookconfigurations" || r.Resource == "validatingwebhookconfigurations") {
			return e.At
		}
	}
	return 0
}

func (s *Session) awaitOwnWebhooks(ctx context.Context, own OwnWebhooks) error {
	if len(own) == 0 {
		return nil
	}
	var missing []string
	if _, err := poll.Until(ctx, poll.After(s.Timeouts.Ready), func() (bool, error) {
		active, err := s.host.Cluster.ActiveWebhooks(ctx)
		missing = slices.DeleteFunc(slices.Clone(own), func(name string) bool { return active[name] })
		return len(missing) == 0, err
	}); err != nil {
		return err
	}
	if len(missing) > 0 {
		return fmt.Errorf("after %s the subject had not registered the webhook %s, which it did in the preflight", s.Timeouts.Ready, missing[0])
	}
	return s.host.Cluster.AwaitAdmission(ctx)
}
