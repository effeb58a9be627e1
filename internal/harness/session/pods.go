package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// openContainers sets up the volumes of each instance that runs as a Pod.
func (s *Session) openContainers(ctx context.Context) (teardown, error) {
	s.containers = map[string]*pod.Container{}
	for _, process := range s.Installed().Processes {
		for _, instance := range process.Instances() {
			s.containers[instance] = s.openContainer(ctx, process, instance)
		}
	}
	return neverFails(func() {
		for _, container := range s.opened {
			container.Close()
		}
	}), nil
}

// openContainer returns nil for a process that is no Pod.
func (s *Session) openContainer(ctx context.Context, process subject.Process, instance string) *pod.Container {
	if !process.Pod {
		return nil
	}
	c, installed := s.host.Cluster, s.host.installed
	url, ca := s.Proxy.Endpoint(instance)
	container := pod.Open(ctx, pod.Options{
		Process: process, Pod: installed.pods[instance].DeepCopy(), Typed: c.Typed, Dynamic: c.Dynamic,
		Dir: filepath.Join(s.dir, fmt.Sprintf("%s.%d.pod", launch.FileName(instance), len(s.opened))), PodDir: s.podDir(instance),
		Token: installed.tokens[process.Name], CA: ca,
		APIPort: launch.Access{URL: url}.Port(),
	})
	s.opened = append(s.opened, container)
	return container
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
