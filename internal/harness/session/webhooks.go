package session

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
)

// Start registers the subject's webhooks and starts its processes, which may want to fill in their caBundles.
func (s *Session) Start(ctx context.Context) error {
	if err := s.host.Cluster.AddWebhooks(ctx, s.host.installed.plan.Configurations); err != nil {
		return err
	}
	s.isServing.Store(true)
	return s.Group.Start(ctx)
}

func (s *Session) routeServices(context.Context) (down, error) {
	stop := s.host.Cluster.RouteServices(s.dialService)
	return always(func() {
		s.isServing.Store(false)
		stop()
	}), nil
}

// injectCAs does the part of cert-manager's CA injector for as long as the session lasts.
func (s *Session) injectCAs(ctx context.Context) (down, error) {
	if !s.Subject.HasWorkload() {
		return always(func() {}), nil
	}
	return always(s.host.installed.plan.InjectCAs(ctx, s.host.Cluster)), nil
}

// dialService connects to a replica to which the Service would send. It reads the Service afresh, since the subject may
// have made it.
func (s *Session) dialService(ctx context.Context, name types.NamespacedName, port int) (net.Conn, error) {
	service, err := s.host.Cluster.Typed.CoreV1().Services(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return int(p.Port) == port })
	if at < 0 {
		return nil, fmt.Errorf("the Service %s has no port %d", name, port)
	}
	for _, p := range s.Group.Processes {
		w := p.Spec.Workload
		if !webhook.Selects(name.Namespace, service.Spec.Selector, w) {
			continue
		}
		var inService []context.Context
		if !service.Spec.PublishNotReadyAddresses {
			if inService = s.podInService(ctx, p); inService == nil {
				continue
			}
		}
		if conn, err := p.Dial(ctx, w.Port(service.Spec.Ports[at].TargetPort)); err == nil {
			// The API server keeps its connections, and would go on calling a Pod that is no longer ready.
			for _, container := range inService {
				context.AfterFunc(container, func() { _ = conn.Close() })
			}
			return conn, nil
		}
	}
	return nil, errors.New("no ready process answers")
}

// podInService returns what InService does for each container of the process's Pod, or nil unless all are in service.
func (s *Session) podInService(ctx context.Context, p *launch.Process) (containers []context.Context) {
	for _, other := range s.Group.Processes {
		if p.Container.SharesPodWith(other.Container) {
			inService := other.InService(ctx)
			if inService == nil {
				return nil
			}
			containers = append(containers, inService)
		}
	}
	return containers
}

// awaitingWebhooks has the harness's own requests wait for a webhook whose process is on its way back.
func (s *Session) awaitingWebhooks(transport http.RoundTripper) http.RoundTripper {
	return webhook.RetryTransport{Transport: transport, Deadline: func() poll.Expired {
		atLatest, underFaults := poll.After(s.Timeouts.Ready), poll.After(s.Timeouts.Released)
		return func() bool {
			return !s.isServing.Load() || slices.ContainsFunc(s.Group.Processes, (*launch.Process).IsDown) || atLatest() ||
				underFaults() && slices.ContainsFunc(live.Ask(s.Recorder, (*model.State).Faults), func(f model.FaultState) bool { return f.Active })
		}
	}}
}
