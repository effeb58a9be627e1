package session

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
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
	var changedAt time.Time
	givesUp, atLatest := poll.After(s.Timeouts.Ready/3), poll.After(s.Timeouts.Ready)
	if _, err := poll.Until(ctx, atLatest, func() (bool, error) {
		now, err := s.host.Cluster.ActiveWebhooks(ctx)
		if !maps.Equal(now, active) {
			active, changedAt = now, time.Now()
		}
		if !s.hasWrittenWebhooks() {
			return givesUp(), err
		}
		return time.Since(changedAt) > registrationPause && (len(active) > 0 || givesUp()), err
	}); err != nil || !s.hasWrittenWebhooks() {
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

func (s *Session) hasWrittenWebhooks() bool {
	return slices.ContainsFunc(s.Recorder.History().Events, func(e history.Event) bool {
		return e.Request != nil && !e.Request.IsRead() && slices.Contains([]string{"mutatingwebhookconfigurations", "validatingwebhookconfigurations"}, e.Request.Resource)
	})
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
