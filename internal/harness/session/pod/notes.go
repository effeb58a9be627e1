package pod

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Notes lists, for each process, the ways in which its Pod differs from one in a real cluster.
func Notes(s *subject.Subject) (notes []string) {
	for _, p := range s.Processes {
		if left := ignoredParts(s, p); len(left) > 0 {
			notes = append(notes, fmt.Sprintf("%s ran without these parts of its %s: %s", p.Name, p.Workload.Kind, strings.Join(left, ", ")))
		}
		if IsIsolated(p) && ListensOnHTTPSPort(s, p) {
			notes = append(notes, p.Name+" has port 443 for itself, so kubernetes.default.svc led to the API server only on KUBERNETES_SERVICE_PORT")
		}
		if IsIsolated(p) && NoClusterNetwork() != nil {
			notes = append(notes, fmt.Sprintf("%s could reach no Service and no other Pod: %v", p.Name, NoClusterNetwork()))
		}
		if p.Pod && p.Func == nil && !IsIsolated(p) {
			notes = append(notes, fmt.Sprintf(
				"%s ran on the host, with KUBECONFIG in place of in-cluster credentials, its volumes at other paths and its ports open on the host: %v", p.Name, Unavailable()))
		}
	}
	return notes
}

func ignoredParts(s *subject.Subject, p subject.Process) (left []string) {
	w := p.Workload
	if w == nil {
		return nil
	}
	for i, c := range containersOf(&w.Template.Spec) {
		kind := "sidecar "
		if i < len(w.Template.Spec.InitContainers) {
			kind = "init container "
		}
		if !slices.ContainsFunc(s.Processes, func(other subject.Process) bool {
			return other.Workload != nil && other.Workload.ID() == w.ID() && other.Workload.Container.Name == c.Name
		}) {
			left = append(left, kind+c.Name)
		}
	}
	for _, v := range w.Template.Spec.Volumes {
		isMounted := slices.ContainsFunc(w.Container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name })
		if isMounted && projectionOf(v) == nil && v.EmptyDir == nil && v.VolumeSource != (corev1.VolumeSource{}) {
			left = append(left, "what volume "+v.Name+" would hold")
		}
	}
	probes := ProbesOf(p)
	if w.Container.StartupProbe != nil && probes.Startup == nil {
		left = append(left, "a startup probe that is neither HTTP nor TCP")
	}
	if w.Container.LivenessProbe != nil && probes.Liveness == nil {
		left = append(left, "a liveness probe that is neither HTTP nor TCP")
	}
	if w.Container.ReadinessProbe != nil && probes.Readiness == nil && p.Ready == nil && !p.ReadyAtOnce {
		left = append(left, "a readiness probe that is neither HTTP nor TCP")
	}
	if w.Container.Lifecycle != nil {
		left = append(left, "lifecycle hooks")
	}
	if len(w.Container.Command) > 1 && len(p.Command) == 1 && p.Args == nil {
		left = append(left, "the arguments within the container's command")
	}
	return left
}
