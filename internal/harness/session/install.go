package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// installation is what has been installed in the cluster for the current subject. Sessions of one subject share it.
type installation struct {
	subject *subject.Subject
	plan    *webhook.Plan
	// tokens is keyed by process, and pods by instance. Only the Pods of workloads exist in the API server.
	tokens map[string]string
	pods   map[string]*corev1.Pod
	// podsMade counts the Pods, also those that a rollout has replaced. workloads has an entry for each revision.
	podsMade  int
	workloads []*workload
	// dropped are the manifests that only the previous release had.
	dropped []map[string]any
	skipped []string
	// stale is set when a session may have changed the subject's manifests.
	stale bool
}

// workload is one that processes run, with its Pods.
type workload struct {
	*subject.Workload
	pods []*corev1.Pod
}

// install makes the cluster hold the subject. whole is the same, unless that is its previous release or lacks CRDs.
func (h *Host) install(ctx context.Context, s, whole *subject.Subject) (err error) {
	next := &installation{subject: s, tokens: map[string]string{}, pods: map[string]*corev1.Pod{}, stale: true}
	if old := h.installed; old != nil {
		if old.subject == s && !old.stale {
			return nil
		}
		if h.installed = nil; old.subject == s {
			next.plan = old.plan
		}
		if err := h.uninstall(ctx, old); err != nil {
			return err
		}
	}
	if next.plan == nil {
		if next.plan, err = planFor(s, nil); err != nil {
			return err
		}
	}
	if err := h.Cluster.Surround(ctx, cluster.Surroundings{ClusterAddresses: pod.AllIsolated(s), LeftOut: controllersReplacedBy(s), RootCA: h.upstream.CA()}); err != nil {
		return err
	}
	if err := h.Cluster.ClearCRDs(ctx, next.plan.Manifests, slices.Concat(whole.CRDs, whole.Manifests, whole.Previous().Manifests)); err != nil {
		return err
	}
	h.installed = next
	if err := h.apply(ctx, next); err != nil {
		return err
	}
	for _, process := range s.Processes {
		next.describePods(process)
	}
	for _, w := range next.workloads {
		if err := pod.Store(ctx, h.Cluster.Typed, w.Workload, w.pods); err != nil {
			return fmt.Errorf("workload %s: %w", w.ID(), err)
		}
	}
	next.stale = false
	return nil
}

func planFor(s *subject.Subject, upgraded *webhook.Plan) (*webhook.Plan, error) {
	plan, err := webhook.NewPlan(s, upgraded)
	if err == nil {
		plan.Manifests = slices.Concat(pod.Accounts(s.Processes), rightsOf(s.Tenant.As), plan.Manifests)
	}
	return plan, err
}

// apply installs the CRDs and the manifests, and gets the processes their tokens.
func (h *Host) apply(ctx context.Context, i *installation) error {
	installed, err := h.Cluster.InstallConverting(ctx, i.plan.Manifests, i.plan.Serves)
	if err != nil {
		return fmt.Errorf("installing the CRDs and manifests of %s: %w", i.subject.Name, err)
	}
	for _, process := range i.subject.Processes {
		if i.tokens[process.Name], err = h.Cluster.Token(ctx, pod.AccountOf(process)); err != nil {
			return fmt.Errorf("process %s: %w", process.Name, err)
		}
	}
	i.skipped = append(slices.DeleteFunc(installed.Skipped, i.runsAsProcess), i.plan.Skipped...)
	return nil
}

// latestRevisionOf returns the stored Pods that stand for a workload now. It returns nil if there are none.
func (i *installation) latestRevisionOf(w *subject.Workload) *workload {
	for _, stored := range slices.Backward(i.workloads) {
		if stored.ID() == w.ID() && stored.Kind == w.Kind {
			return stored
		}
	}
	return nil
}

// runsAsProcess reports whether an entry of the skipped list names a workload that one of the processes runs.
func (i *installation) runsAsProcess(skipped string) bool {
	return slices.ContainsFunc(i.subject.Processes, func(p subject.Process) bool {
		w := p.Workload
		return w != nil && (strings.HasPrefix(skipped, w.Kind+" "+w.ID()+" ") || strings.HasPrefix(skipped, w.Kind+" "+w.Name+" "))
	})
}

// describePods gives each instance its Pod. The containers of one workload share theirs.
func (i *installation) describePods(process subject.Process) {
	if !process.Pod {
		return
	}
	own := &workload{Workload: process.Workload}
	if at := slices.IndexFunc(i.workloads, func(w *workload) bool { return own.Workload != nil && w.ID() == own.ID() }); at >= 0 {
		own = i.workloads[at]
	} else if own.Workload != nil {
		i.workloads = append(i.workloads, own)
	}
	for n, instance := range process.Instances() {
		if n == len(own.pods) {
			own.pods = append(own.pods, pod.Describe(process, n+1, pod.AddressOf(i.subject, i.podsMade)))
			i.podsMade++
		}
		i.pods[instance] = own.pods[n]
	}
}

func (h *Host) uninstall(ctx context.Context, old *installation) error {
	client := objects.NewClient(h.Cluster.Dynamic, h.Cluster.Mapper)
	for _, w := range old.workloads {
		if err := pod.Remove(ctx, h.Cluster.Typed, w.Workload, w.pods); err != nil {
			return err
		}
		for _, name := range pod.ClaimsOf(w.Workload, w.pods) {
			if err := client.Destroy(ctx, objects.Ref{Resource: claimResource, Namespace: w.Namespace, Name: name}); err != nil {
				return err
			}
		}
	}
	return h.Cluster.Uninstall(ctx, slices.Concat(old.dropped, old.plan.Manifests))
}

func (i *installation) needsNamespace(name string) bool {
	return slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, name) || i.hasManifestWith("namespace", name)
}

func (i *installation) hasManifestWith(metadataField, value string) bool {
	return slices.ContainsFunc(i.plan.Manifests, func(manifest map[string]any) bool {
		metadata, _ := manifest["metadata"].(map[string]any)
		return metadata[metadataField] == value
	})
}
