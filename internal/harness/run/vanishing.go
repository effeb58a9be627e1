package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
)

func (r *runner) retire(ctx context.Context, t *tenant, jobs []*job) error {
	for _, j := range jobs {
		t.live = slices.DeleteFunc(t.live, func(live *job) bool { return live == j })
		if err := r.takeBack(ctx, j); err != nil {
			return err
		}
		r.awaitLater(t, j)
	}
	r.giveBack(t, true)
	return r.retireOrphans(ctx)
}

// awaitLater notes a result that must follow its deleted input.
func (r *runner) awaitLater(t *tenant, j *job) {
	if j.OwnsObjects() && j.Probe.GoneAfterDelete && !probe.MayBeOld(j.Probe) {
		j.mustGo, j.since = history.GoneAfterDelete, r.Recorder.Now()
		t.vanishing = append(t.vanishing, j)
	}
}

// awaitVanishing waits for the results whose inputs are gone.
func (r *runner) awaitVanishing(ctx context.Context, t *tenant) error {
	jobs := t.vanishing
	t.vanishing = nil
	if len(jobs) == 0 {
		return nil
	}
	latest := slices.MaxFunc(jobs, func(a, b *job) int { return cmp.Compare(a.since, b.since) }).since
	return r.awaitGone(ctx, jobs, r.past(func(s *history.State) time.Duration { return s.Deadline(t.namespace, latest) }))
}

// awaitGone records each result that is still there when the time has run out.
func (r *runner) awaitGone(ctx context.Context, jobs []*job, expired poll.Expired) (err error) {
	topic := func(j *job) string { return fmt.Sprint(j.mustGo, j.Probe.Name) }
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return r.hasLost(topic(j)) })
	if len(jobs) == 0 {
		return nil
	}
	first, isEvidence := jobs[0], slices.ContainsFunc(jobs, func(j *job) bool { return !j.goesAnyway })
	if _, err := poll.Until(ctx, expired, func() (bool, error) {
		jobs, err = stillThere(ctx, jobs)
		return len(jobs) == 0, err
	}); err != nil {
		return err
	}
	now := r.Recorder.Now()
	if len(jobs) == 0 && isEvidence {
		r.record(history.Outcome{Of: first.mustGo, Met: true, Namespace: first.Namespace, Waited: now - first.since})
	}
	for _, j := range jobs {
		r.lose(topic(j))
		r.record(history.Outcome{
			Of: j.mustGo, Namespace: j.Namespace, Probe: j.Probe.Name, Resource: j.Resource(),
			Want: j.WantGone(), Saw: j.saw, Waited: now - jobs[0].since,
		})
	}
	return nil
}

func stillThere(ctx context.Context, jobs []*job) ([]*job, error) {
	return remaining(jobs, func(j *job) (bool, error) {
		sight, err := j.Look(ctx)
		j.saw = sight.Saw
		return sight.Gone || j.mustGo == history.WorkIgnored && !sight.Done, err
	})
}

func (r *runner) pastRelease(namespace string) poll.Expired {
	return r.past(func(s *history.State) time.Duration { return s.ReleaseDeadline(namespace) })
}

// past expires at a deadline that faults may still move.
func (r *runner) past(deadline func(*history.State) time.Duration) poll.Expired {
	return func() bool {
		return history.Ask(r.Recorder, func(s *history.State) bool { return s.Now > deadline(s) })
	}
}
