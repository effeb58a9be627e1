package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Rollout replaces some of the subject's processes by those of the release that is installed now.
type Rollout struct {
	// Waves come one after the other.
	Waves []*Wave

	session *Session
	// old are the revisions of workloads that it replaces.
	old []*workload
}

// Wave is the instances that are replaced together.
type Wave struct {
	// Beside start while the old ones run, and After only once those have ended.
	Beside, After []launch.Successor
}

// PlanRollout stores new Pods for the processes that are meant, and for the others in their Pods. It starts and stops nothing.
func (s *Session) PlanRollout(ctx context.Context, isMeant func(subject.Process) bool) (*Rollout, error) {
	installed, r := s.host.installed, &Rollout{session: s}
	installed.stale = true
	s.Group.FollowRelease(installed.subject)
	pods := map[string][]*corev1.Pod{}
	for _, process := range installed.subject.Processes {
		if !slices.ContainsFunc(installed.subject.Processes, func(other subject.Process) bool {
			return isMeant(other) && (other.Name == process.Name || other.SharesWorkloadWith(process))
		}) {
			continue
		}
		if w := process.Workload; w != nil && pods[w.ID()] == nil {
			revision, err := r.storeRevision(ctx, process)
			if err != nil {
				return nil, fmt.Errorf("workload %s: %w", w.ID(), err)
			}
			pods[w.ID()] = revision
		}
		if err := r.planProcess(ctx, process, pods); err != nil {
			return nil, fmt.Errorf("process %s: %w", process.Name, err)
		}
	}
	return r, nil
}

// storeRevision returns the new Pods of the process's workload. A StatefulSet's keep their names and their volumes.
func (r *Rollout) storeRevision(ctx context.Context, process subject.Process) ([]*corev1.Pod, error) {
	installed := r.session.host.installed
	old := installed.latestRevisionOf(process.Workload)
	if old == nil {
		return nil, errors.New("the previous release has it in another namespace, or as another kind")
	}
	next := &workload{Workload: process.Workload}
	for _, before := range old.pods {
		if process.Workload.Kind == "StatefulSet" {
			next.pods = append(next.pods, pod.Renewed(before, process))
			continue
		}
		installed.podsMade++
		next.pods = append(next.pods, pod.Describe(process, installed.podsMade, pod.AddressOf(installed.subject, installed.podsMade-1)))
	}
	if process.Workload.Kind == "StatefulSet" {
		return next.pods, nil
	}
	r.old, installed.workloads = append(r.old, old), append(installed.workloads, next)
	return next.pods, pod.StoreRevision(ctx, r.session.host.Cluster.Typed, next.Workload, next.pods, fmt.Sprint(installed.podsMade))
}

func (r *Rollout) planProcess(ctx context.Context, process subject.Process, pods map[string][]*corev1.Pod) error {
	s, strategy := r.session, process.Strategy()
	for slot, old := range s.instances[process.Name] {
		next, wave := launch.Successor{Of: old.name, Name: old.name, Replica: old.replica, Spec: process}, slot
		if strategy.Recreates {
			wave = 0
		}
		for len(r.Waves) <= wave {
			r.Waves = append(r.Waves, &Wave{})
		}
		into := &r.Waves[wave].After
		if strategy.Surges && pod.IsIsolated(process) && pod.IsIsolated(old.spec) {
			next.Replica, next.MustPassProbe, into = old.replica+len(s.instances[process.Name]), strategy.AwaitsReady && launch.HasReadinessProbe(process), &r.Waves[wave].Beside
			next.Name = history.InstanceName(process.Name, next.Replica)
			if err := s.Proxy.Add(next.Name); err != nil {
				return err
			}
		}
		if process.Workload != nil {
			s.host.installed.pods[next.Name] = pods[process.Workload.ID()][slot]
		}
		next.Access, next.Container = s.accessFor(process, next.Name), s.openContainer(ctx, process, next.Name)
		*into, s.instances[process.Name][slot] = append(*into, next), instance{next.Name, next.Replica, process}
	}
	return nil
}

// RemoveOldPods deletes the Pod objects of the revisions that are replaced.
func (r *Rollout) RemoveOldPods(ctx context.Context) error {
	for _, w := range r.old {
		if err := pod.RemoveRevision(ctx, r.session.host.Cluster.Typed, w.Workload, w.pods); err != nil {
			return err
		}
	}
	return nil
}
