package probe

import (
	"context"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/objects"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// GiveVaried creates a probe's inputs with those of the patches that a dry run admits. They are no work, since no result
// is owed for them. Inputs with a fixed name are left as other work has written them.
func (p *Prober) GiveVaried(ctx context.Context, probe *subject.Probe, namespace string, patches []scenario.Object) error {
	w, err := p.newWork(probe, namespace, Giving{})
	if err != nil {
		return err
	}
	for i, template := range probe.Apply {
		placed, err := p.Place(template, namespace, w.lookup)
		if err != nil {
			return err
		}
		if placed.Name != "" && !strings.Contains(placed.Name, w.name) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(patches), func(patch scenario.Object) bool { return probe.InputFor(patch) != i })
		placed, admitted, err := w.withAdmitted(ctx, placed, own)
		if err != nil || admitted == 0 && len(own) > 0 {
			return err
		}
		p.Record(history.Event{Applied: &history.Applied{Namespace: namespace, Varied: admitted}})
		if _, err := p.Objects.Create(ctx, placed); err != nil && !objects.IsRefusal(err) {
			return err
		}
	}
	return nil
}

// withAdmitted applies as many of the patches as it can, and counts them. It halves a batch that is refused.
func (w *Work) withAdmitted(ctx context.Context, input objects.Placed, patches []scenario.Object) (_ objects.Placed, admitted int, err error) {
	if len(patches) == 0 {
		return input, 0, nil
	}
	patched := input
	for _, template := range patches {
		patch, err := vars.ExpandObject(template, w.lookup)
		if err != nil {
			return input, 0, err
		}
		patched = patched.Merged(patch)
	}
	switch isAdmitted, err := w.prober.Objects.Admits(ctx, patched); {
	case isAdmitted:
		return patched, len(patches), nil
	case err != nil || len(patches) == 1:
		return input, 0, err
	}
	input, first, err := w.withAdmitted(ctx, input, patches[:len(patches)/2])
	if err != nil {
		return input, 0, err
	}
	input, second, err := w.withAdmitted(ctx, input, patches[len(patches)/2:])
	return input, first + second, err
}
