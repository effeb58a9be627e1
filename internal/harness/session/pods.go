package session

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
)

// openContainers sets up the volumes of each instance that runs as a Pod.
func (s *Session) openContainers(ctx context.Context) (teardown, error) {
	c, installed := s.host.Cluster, s.host.installed
	s.containers = map[string]*pod.Container{}
	for _, process := range s.Subject.Processes {
		for _, instance := range process.Instances() {
			if url, ca := s.Proxy.Endpoint(instance); process.Pod {
				s.containers[instance] = pod.Open(ctx, pod.Options{
					Process: process, Pod: installed.pods[instance].DeepCopy(), Typed: c.Typed, Dynamic: c.Dynamic,
					Dir: filepath.Join(s.dir, launch.FileName(instance)+".pod"), PodDir: s.podDir(instance),
					Token: installed.tokens[process.Name], CA: ca,
					APIPort: launch.Access{URL: url}.Port(),
				})
			}
		}
	}
	return neverFails(func() {
		for _, container := range s.containers {
			container.Close()
		}
	}), nil
}

// podDir is one folder for all containers of the instance's Pod.
func (s *Session) podDir(instance string) string {
	return filepath.Join(s.dir, "pods", cmp.Or(string(s.host.installed.pods[instance].UID), launch.FileName(instance)))
}

// RotateToken mounts a new token for each replica of a process that runs in a Pod. The old tokens stay valid until
// expire is called.
func (s *Session) RotateToken(ctx context.Context, name string) (expire func(), err error) {
	old := map[string]string{}
	for _, process := range s.Group.Replicas(name) {
		token, err := s.host.Cluster.Token(ctx, pod.AccountOf(process.Spec))
		if err != nil {
			return nil, err
		}
		old[process.Name] = process.Container.Token()
		s.Group.Mask(token)
		if err := process.Container.Rotate(ctx, token); err != nil {
			return nil, err
		}
	}
	return func() {
		for instance, token := range old {
			s.Proxy.Expire(instance, token)
		}
	}, nil
}
