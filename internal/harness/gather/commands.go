package gather

import (
	"context"
	"hash/maphash"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
)

// commandsIn counts, for each command, the Pods that still exist and in which it was run. What a command did there is
// part of the end state, although no object shows it.
func commandsIn(ctx context.Context, s *session.Session, namespace string) (map[string]history.Command, error) {
	run := slices.DeleteFunc(s.Commands(), func(c session.Command) bool { return c.Namespace != namespace })
	if len(run) == 0 {
		return nil, nil
	}
	pods, err := s.Prober.Objects.List(ctx, objects.Ref{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: namespace})
	commands, d := map[string]history.Command{}, digesterFor(namespace)
	for _, pod := range pods {
		role, lines := d.generalise(pod.GetName()), map[string]bool{}
		// Only a StatefulSet's Pods have the same names in every run.
		if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind != "StatefulSet" {
			role = d.generalise(owner.Name) + "-*"
		}
		for _, c := range run {
			if c.Pod == pod.GetName() && pod.GetDeletionTimestamp() == nil {
				lines[d.generalise(c.Line)] = true
			}
		}
		for line := range lines {
			key := strconv.FormatUint(maphash.String(digestKey, role+" "+line), 36)
			commands[key] = history.Command{Role: role, Pods: commands[key].Pods + 1, Line: secret.Mask(line)}
		}
	}
	return commands, err
}
