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

// Start registers the subject's webhooks and then starts its processes, which may fill in the webhooks' caBundles.
func (s *Session) Start(ctx context.Context) error {
	if err := s.host.Cluster.AddWebhooks(ctx, s.host.installed.plan.Configurations); err != nil {
		return err
	}
	s.isServing.Store(true)
	return s.Group.Start(ctx)
}

func (s *Session) routeServices(context.Context) (teardown, error) {
	stop := s.host.Cluster.RouteServices(s.dialService)
	return neverFails(func() {
		s.isServing.Store(false)
		stop()
	}), nil
}

// injectCAs stands in for cert-manager's CA injector for as long as the session lasts.
func (s *Session) injectCAs(ctx context.Context) (teardown, error) {
	if !s.Subject.HasWorkload() {
		return neverFails(func() {}), nil
	}
	return neverFails(s.host.installed.plan.InjectCAs(ctx, s.host.Cluster)), nil
}

// dialService connects to a replica that the Service would route to. It reads the Service on every call, since the
// subject may have created it.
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
			// Close the connection when the Pod stops being ready. The API server reuses connections, and would
			// otherwise keep calling it.
			for _, container := range inService {
				context.AfterFunc(container, func() { _ = conn.Close() })
			}
			return conn, nil
		}
	}
	return nil, errors.New("no ready process answers")
}

// podInService returns the context from InService for each container of the process's Pod, or nil unless all of them
// are in service.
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

// retryWhileWebhookIsDown makes the harness's own requests wait for a webhook whose process is restarting. They give up
// if a step has stopped a process, if the ready timeout passes, or sooner while a fault is active.
func (s *Session) retryWhileWebhookIsDown(transport http.RoundTripper) http.RoundTripper {
	return webhook.RetryTransport{Transport: transport, Deadline: func() poll.Expired {
		atLatest, underFaults := poll.After(s.Timeouts.Ready), poll.After(s.Timeouts.Released)
		return func() bool {
			return !s.isServing.Load() || slices.ContainsFunc(s.Group.Processes, (*launch.Process).IsDown) || atLatest() ||
				underFaults() && slices.ContainsFunc(live.Ask(s.Recorder, (*model.State).Faults), func(f model.FaultState) bool { return f.Active })
		}
	}}
}
