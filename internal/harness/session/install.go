package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
	"github.com/kubechurn/kubechurn/internal/harness/session/webhook"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// installation is what has been installed in the cluster for the current subject. Sessions of one subject share it.
type installation struct {
	subject *subject.Subject
	plan    *webhook.Plan
	// tokens is keyed by process, and pods by instance. Only the Pods of workloads exist in the API server.
	tokens  map[string]string
	pods    map[string]*corev1.Pod
	skipped []string
	// stale is set when a session may have changed the subject's manifests.
	stale bool
}

func (h *Host) install(ctx context.Context, s *subject.Subject) (err error) {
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
		if next.plan, err = webhook.NewPlan(s); err != nil {
			return err
		}
		next.plan.Manifests = append(pod.Accounts(s.Processes), next.plan.Manifests...)
	}
	h.installed = next
	installed, err := h.Cluster.InstallConverting(ctx, next.plan.Manifests, next.plan.Serves)
	if err != nil {
		return fmt.Errorf("installing the CRDs and manifests of %s: %w", s.Name, err)
	}
	for _, process := range s.Processes {
		if err := h.installProcess(ctx, process); err != nil {
			return fmt.Errorf("process %s: %w", process.Name, err)
		}
	}
	next.skipped, next.stale = append(slices.DeleteFunc(installed.Skipped, next.runsAsProcess), next.plan.Skipped...), false
	return nil
}

// runsAsProcess reports whether an entry of the skipped list names a workload that one of the processes runs.
func (i *installation) runsAsProcess(skipped string) bool {
	return slices.ContainsFunc(i.subject.Processes, func(p subject.Process) bool {
		w := p.Workload
		return w != nil && (strings.HasPrefix(skipped, w.Kind+" "+w.ID()+" ") || strings.HasPrefix(skipped, w.Kind+" "+w.Name+" "))
	})
}

func (h *Host) installProcess(ctx context.Context, process subject.Process) (err error) {
	if h.installed.tokens[process.Name], err = h.Cluster.Token(ctx, pod.AccountOf(process)); err != nil || !process.Pod {
		return err
	}
	for i, instance := range process.Instances() {
		described := pod.Describe(process, i+1)
		if shared := h.installed.podNamed(described); shared != nil && process.Workload != nil {
			described = shared
		} else if process.Workload != nil {
			if described, err = pod.Register(ctx, h.Cluster.Typed, described); err != nil {
				return err
			}
		}
		h.installed.pods[instance] = described
	}
	return nil
}

// podNamed returns the Pod of that name that was already created for another container of the same workload, or nil.
func (i *installation) podNamed(like *corev1.Pod) *corev1.Pod {
	for _, p := range i.pods {
		if p.UID != "" && p.Namespace == like.Namespace && p.Name == like.Name {
			return p
		}
	}
	return nil
}

func (h *Host) uninstall(ctx context.Context, old *installation) error {
	for _, p := range old.pods {
		if err := h.Cluster.Typed.CoreV1().Pods(p.Namespace).Delete(ctx, p.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return h.Cluster.Uninstall(ctx, old.plan.Manifests)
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
