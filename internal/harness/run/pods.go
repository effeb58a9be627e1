package run

import (
	"context"
	"slices"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Pods has the tenants' Pods fail or recover, and lets the subject react.
func (r *runner) Pods(ctx context.Context, step *scenario.Pods) error {
	if err := r.awaitIdle(ctx, step.Namespaces); err != nil {
		return err
	}
	if err := r.changeWork(ctx, step.Namespaces, "", func(ctx context.Context, t *tenant) (bool, error) {
		t.hadFailingPods = true
		return true, r.setPodHealth(ctx, t.namespace, step.Become)
	}); err != nil {
		return err
	}
	return r.awaitReaction(ctx)
}

func (r *runner) setPodHealth(ctx context.Context, namespace string, health scenario.PodHealth) error {
	lasts := health.Lasts() || health == scenario.Evicted && r.podsFail(namespace)
	r.Recorder.Record(history.Event{Pods: &history.Pods{Namespace: namespace, Become: string(health), Lasts: lasts}})
	onPod := func(forGood bool) {
		if r.hasPodFailed.Store(true); forGood {
			r.Recorder.Record(history.Event{Pods: &history.Pods{Namespace: namespace, EndedForGood: true}})
		}
	}
	if health == scenario.Evicted {
		return r.EvictPods(ctx, namespace, onPod)
	}
	r.FailPods(namespace, fakes.Failure{Crashes: health == scenario.Crashing, NeverStarts: health == scenario.Pending, OnPod: onPod})
	return nil
}

func (r *runner) podsFail(namespace string) bool { return r.Namespaces.StateOf(namespace).PodsFail }

// healPods is part of the final settling.
func (r *runner) healPods(ctx context.Context) error {
	for _, namespace := range slices.DeleteFunc(r.Namespaces.Made(), func(namespace string) bool { return !r.podsFail(namespace) }) {
		r.changes.Add(1)
		if err := r.setPodHealth(ctx, namespace, scenario.Healthy); err != nil {
			return err
		}
	}
	return nil
}

// whyPodsUntested keeps a scenario from passing whose steps were to make Pods fail, and met none.
func (r *runner) whyPodsUntested() error {
	if !r.hasPodFailed.Load() && scenario.Has(r.scenario.Steps, func(step scenario.Step) bool { return step.Pods != nil && step.Pods.Become != scenario.Healthy }) {
		return notApplicable("its work has no Pod that could fail in that way")
	}
	return nil
}
