package site

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// state says how far a Site has got. It is the reason of the condition Ready, which is True only for serving.
type state string

const (
	themeMissing state = "ThemeMissing"
	nameTaken    state = "NameTaken"
	writeFailed  state = "WriteFailed"
	settingUp    state = "SettingUp"
	setupFailed  state = "SetupFailed"
	setUp        state = "SetUp"
	replacing    state = "Replacing"
	podStarting  state = "PodStarting"
	podCrashing  state = "PodCrashing"
	serving      state = "Serving"
)

const (
	readyCondition    = "Ready"
	failedCondition   = "Failed"
	degradedCondition = "Degraded"
)

// report writes the status if it has changed. It quotes no error, whose changing text would trigger a reconcile each time.
func (r *reconciler) report(ctx context.Context, site *Site, reached state) error {
	ready := metav1.ConditionFalse
	if reached == serving {
		ready = metav1.ConditionTrue
	}
	if r.WritesStatusOnlyAtFlip && meta.IsStatusConditionPresentAndEqual(site.Status.Conditions, readyCondition, ready) {
		return nil
	}
	hasChanged := site.setCondition(readyCondition, ready, reached)
	if reached == setupFailed {
		hasChanged = site.setCondition(failedCondition, metav1.ConditionTrue, reached) || hasChanged
	}
	if reached == writeFailed && r.StaysDegraded {
		hasChanged = site.setCondition(degradedCondition, metav1.ConditionTrue, reached) || hasChanged
	}
	if !hasChanged {
		return nil
	}
	return client.IgnoreNotFound(r.Status().Update(ctx, site))
}

func (s *Site) setCondition(kind string, status metav1.ConditionStatus, reason state) (hasChanged bool) {
	return meta.SetStatusCondition(&s.Status.Conditions, metav1.Condition{Type: kind, Status: status, Reason: string(reason), ObservedGeneration: s.Generation})
}
