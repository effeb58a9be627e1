package run

import (
	"context"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/threshold"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/history/live"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
)

// The runner looks at the results that the model has open, and records what it sees. The model decides the rest.

// looksPerReaction bounds the looks at a result in the time that the subject usually takes to make it.
const looksPerReaction = 6

// selection picks, from a namespace's open obligations, those that a step looks at.
type selection func(model.Obligation) bool

func must(kinds ...model.Kind) selection {
	return func(o model.Obligation) bool { return slices.Contains(kinds, o.Must) }
}

// ofProbes narrows a selection to the named probes, if there are any.
func (s selection) ofProbes(names []string) selection {
	return func(o model.Obligation) bool { return s(o) && (len(names) == 0 || slices.Contains(names, o.Probe)) }
}

func (r *runner) expect(e history.Expect) { r.Recorder.Record(history.Event{Expect: &e}) }

func (r *runner) open(namespace string, selected selection) []model.Obligation {
	open := live.Ask(r.Recorder, func(s *model.State) []model.Obligation { return s.Ledger.Open(namespace) })
	return slices.DeleteFunc(open, func(o model.Obligation) bool { return !selected(o) })
}

// lookUntilDecided looks at the selected results until none is open. It calls between, if set, after each round.
func (r *runner) lookUntilDecided(ctx context.Context, namespace string, selected selection, between func()) (decided []model.Obligation, err error) {
	_, err = poll.Until(ctx, poll.Never, func() (bool, error) {
		more, err := r.lookOnce(ctx, namespace, selected)
		decided = append(decided, more...)
		isOver := len(r.open(namespace, selected)) == 0
		if !isOver && between != nil {
			between()
		}
		if !isOver && err == nil {
			// Looking far more often than the subject can act would only load the API server.
			err = poll.Sleep(ctx, min(r.profile.ReactionTime/looksPerReaction, threshold.LongestPollPause/4))
		}
		return isOver, err
	})
	return decided, err
}

// lookThroughout is for an expectation that must hold for a while. It looks less often, and last when the span ends.
func (r *runner) lookThroughout(ctx context.Context, namespace string, span time.Duration, selected selection) (decided []model.Obligation, err error) {
	_, err = poll.Throughout(ctx, span, func() (bool, error) {
		more, err := r.lookOnce(ctx, namespace, selected)
		decided = append(decided, more...)
		return len(r.open(namespace, selected)) > 0, err
	})
	return decided, err
}

// lookOnce looks at each selected result, and returns the selected obligations that this decided. All the looks count as
// begun together, so that the same ones are late whatever their order.
func (r *runner) lookOnce(ctx context.Context, namespace string, selected selection) (decided []model.Obligation, err error) {
	began := r.Recorder.Now()
	for _, o := range r.open(namespace, selected) {
		j, err := r.jobOf(o.Work, namespace)
		if err != nil {
			return decided, err
		}
		more, err := r.look(ctx, j, began, o)
		if err != nil {
			return decided, err
		}
		decided = append(decided, slices.DeleteFunc(more, func(o model.Obligation) bool { return !selected(o) })...)
	}
	return decided, nil
}

// look records one sight of a result, for that obligation. Work that is awaited and not done is poked, or given again if
// it was refused. So is offered work, so that a subject which would serve it has every chance to.
func (r *runner) look(ctx context.Context, j *job, began time.Duration, o model.Obligation) (decided []model.Obligation, err error) {
	if o.Resource == "" {
		// A call to a URL may rightly cause a write.
		r.endRest()
	}
	look, remind := j.Look, o.Must == model.Appear || o.Offered
	if pokeWouldHideRetry := remind && len(j.Probe.Poke) > 0 && r.owesRetry(j); remind && !pokeWouldHideRetry {
		look = j.LookAndRemind
	}
	// The edition counts the work's updates. It is read first, so that the model can tell a look that an update overtook.
	edition := j.Edition()
	seen, err := look(ctx)
	if err == nil && seen.Done && o.Must == model.StayAbsent {
		seen.Done, err = j.IsOwnDoing(ctx)
	}
	if err == nil && o.Must == model.Vanish {
		seen.Gone, err = j.HasVanished(ctx, seen)
	}
	if err != nil {
		return nil, err
	}
	sight := history.Sight{
		Work: j.ID, Namespace: j.Namespace, Began: began, Edition: edition,
		Done: seen.Done, Gone: seen.Gone, Terminating: seen.Terminating, Object: objectOf(seen), Field: seen.Field, Want: j.Want(), WantGone: j.WantGone(), Saw: seen.Saw,
	}
	if err := j.lookCloser(ctx, &sight); err != nil {
		return nil, err
	}
	if sight.Done {
		j.seenDone, j.doneEdition = true, edition
	} else if o.Must == model.Appear && (j.Order() != nil || r.Namespaces.StateOf(j.Namespace).PodEndedAt != 0) {
		if sight.Reports, err = j.Report(ctx); err != nil {
			return nil, err
		}
	}
	return r.Recorder.RecordSight(sight), nil
}

func objectOf(seen probe.Sight) history.Object {
	if seen.Object == nil {
		return history.Object{}
	}
	return history.Object{Namespace: seen.Object.GetNamespace(), Name: seen.Object.GetName(), UID: string(seen.Object.GetUID())}
}

// lookCloser adds to a sight what takes further requests, and is only of use when a result is missing or has changed.
// sight.Gone means that no object matches the probe, although one with other contents may be there.
func (j *job) lookCloser(ctx context.Context, sight *history.Sight) error {
	if j.IsObsolete() {
		// The harness itself has withdrawn or overwritten the inputs.
		return nil
	}
	before := j.lastDone
	hasChanged := before != nil && (sight.Gone || sight.Terminating || sight.Object.UID != "" && sight.Object != *before)
	// j.Outside means that the inputs are outside the tenant's namespace, where the subject may have deleted them.
	if hasChanged || j.Outside && !sight.Done {
		exist, err := j.InputsExist(ctx)
		if err != nil {
			return err
		}
		sight.InputsGone = !exist
	}
	if hasChanged && sight.Gone {
		matches, err := j.MatchesExceptStatus(ctx)
		if err != nil {
			return err
		}
		if matches {
			sight.OnlyStatusDiffers, sight.Object = true, *before
		}
	}
	if sight.Done {
		j.lastDone = new(sight.Object)
	} else if hasChanged && !sight.OnlyStatusDiffers {
		j.lastDone = nil
	}
	return nil
}

// owesRetry reports whether a fault has refused the write of the work's result, and no retry has got through since.
// The subject has then heard of the work. A further poke would be new work, and would hide that this one was dropped.
func (r *runner) owesRetry(j *job) bool {
	return slices.ContainsFunc(live.Ask(r.Recorder, (*model.State).RefusedWrites), func(w model.RefusedWrite) bool {
		return w.At >= j.givenAt && j.IsResultOf(&w.Request)
	})
}

func withStatus(decided []model.Obligation, status model.Status) []model.Obligation {
	return slices.DeleteFunc(slices.Clone(decided), func(o model.Obligation) bool { return o.Status != status })
}
