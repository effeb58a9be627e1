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

	"github.com/kubechurn/kubechurn/internal/harness/history"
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

// dialService reads the Service afresh, since the subject may have made it. It prefers a replica that is ready, but
// takes any: the harness asks for readiness less often than it calls webhooks.
func (s *Session) dialService(ctx context.Context, name types.NamespacedName, port int) (conn net.Conn, err error) {
	service, err := s.host.Cluster.Typed.CoreV1().Services(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return int(p.Port) == port })
	if at < 0 {
		return nil, fmt.Errorf("the Service %s has no port %d", name, port)
	}
	for _, mustBeReady := range []bool{true, false} {
		for _, p := range s.Group.Processes {
			if w := p.Spec.Workload; webhook.Selects(name.Namespace, service.Spec.Selector, w) && p.IsReady() == mustBeReady {
				if conn, err = p.Dial(ctx, w.Port(service.Spec.Ports[at].TargetPort)); err == nil {
					return conn, nil
				}
			}
		}
	}
	return nil, errors.New("no process answers")
}

// awaitingWebhooks has the harness's own requests wait for a webhook whose process is on its way back.
func (s *Session) awaitingWebhooks(transport http.RoundTripper) http.RoundTripper {
	return webhook.Patient{Transport: transport, Patience: func() poll.Expired {
		atLatest, underFaults := poll.After(s.Timeouts.Ready), poll.After(s.Timeouts.Released)
		return func() bool {
			return !s.isServing.Load() || slices.ContainsFunc(s.Group.Processes, (*launch.Process).IsDown) || atLatest() ||
				underFaults() && slices.ContainsFunc(history.Ask(s.Recorder, (*history.State).Faults), func(f history.FaultState) bool { return f.Active })
		}
	}}
}
