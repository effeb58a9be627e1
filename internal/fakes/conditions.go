package fakes

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// deletionConditions uses the real namespace controller's reasons and messages, because tools parse them.
func deletionConditions(remaining []*object, failure error) []corev1.NamespaceCondition {
	resources, finalizers := map[string]int{}, map[string]int{}
	for _, o := range remaining {
		resources[o.kind.resource.Resource+"."+o.kind.resource.Group]++
		for _, finalizer := range o.Finalizers {
			finalizers[finalizer]++
		}
	}
	deleted := allClear(corev1.NamespaceDeletionContentFailure, "ContentDeleted", "All content successfully deleted, may be waiting on finalization")
	if failure != nil {
		raise(&deleted, "ContentDeletionFailed", "Failed to delete all resource types, 1 remaining: "+failure.Error())
	}
	removed := allClear(corev1.NamespaceContentRemaining, "ContentRemoved", "All content successfully removed")
	if len(resources) > 0 {
		raise(&removed, "SomeResourcesRemain", "Some resources are remaining: "+tally("%s has %d resource instances", resources))
	}
	released := allClear(corev1.NamespaceFinalizersRemaining, "ContentHasNoFinalizers", "All content-preserving finalizers finished")
	if len(finalizers) > 0 {
		raise(&released, "SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: "+tally("%s in %d resource instances", finalizers))
	}
	return []corev1.NamespaceCondition{
		allClear(corev1.NamespaceDeletionDiscoveryFailure, "ResourcesDiscovered", "All resources successfully discovered"),
		allClear(corev1.NamespaceDeletionGVParsingFailure, "ParsedGroupVersions", "All legacy kube types successfully parsed"),
		deleted, removed, released,
	}
}

func allClear(kind corev1.NamespaceConditionType, reason, message string) corev1.NamespaceCondition {
	return corev1.NamespaceCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: metav1.Now()}
}

func raise(condition *corev1.NamespaceCondition, reason, message string) {
	condition.Status, condition.Reason, condition.Message = corev1.ConditionTrue, reason, message
}

func tally(format string, counts map[string]int) string {
	var parts []string
	for name, count := range counts {
		parts = append(parts, fmt.Sprintf(format, name, count))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

func setConditions(status *corev1.NamespaceStatus, wanted []corev1.NamespaceCondition) (changed bool) {
	for _, want := range wanted {
		i := slices.IndexFunc(status.Conditions, func(c corev1.NamespaceCondition) bool { return c.Type == want.Type })
		if i < 0 {
			status.Conditions, changed = append(status.Conditions, want), true
			continue
		}
		have := &status.Conditions[i]
		if have.Status == want.Status {
			want.LastTransitionTime = have.LastTransitionTime
		}
		if *have != want {
			*have, changed = want, true
		}
	}
	return changed
}
