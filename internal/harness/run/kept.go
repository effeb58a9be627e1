package run

import (
	"context"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// keptObjects selects the finished results that must stay, other than URLs. A call to a URL may itself cause a write.
func keptObjects(o model.Obligation) bool { return o.Must == model.Stay && o.Resource != "" }

// expectKept watches a member's finished results while the harness does nothing.
func (r *runner) expectKept(ctx context.Context, namespace string, e *scenario.Expect) error {
	t := r.lockTenant(namespace)
	defer t.Unlock()
	all := must(model.Stay).ofProbes(e.Probes)
	// A URL may fail only while a fault lasts, so it is called then, although that ends a rest.
	isAtRest, watched := r.rest.Load() != nil && e.For > 0 && r.activeFaults() == 0, all
	if isAtRest {
		if err := r.awaitCaughtUp(ctx, namespace); err != nil {
			return err
		}
	} else if _, err := r.lookOnce(ctx, namespace, all); err != nil || e.For == 0 {
		return err
	}
	isIdle := r.activeFaults() == 0 && r.branches.Load() == 0 && !r.podsFail(namespace)
	if isIdle {
		watched = selection(keptObjects).ofProbes(e.Probes)
	}
	wait, start := check.NewWait(r.Recorder), time.Now()
	idled := history.Outcome{Of: history.Idled, Met: true, Namespace: namespace}
	if _, err := poll.Until(ctx, poll.Never, func() (bool, error) {
		_, err := r.lookOnce(ctx, namespace, watched)
		idled.Waited = time.Since(start)
		return idled.Waited >= e.For && (!isIdle || wait.Until(history.Event{Outcome: &idled}) == 0), err
	}); err != nil {
		return err
	}
	if isIdle {
		r.record(idled)
	}
	_, err := r.lookOnce(ctx, namespace, all)
	return err
}

// lookLast is for when the harness is about to do something after which the tenant's results need not stay.
func (r *runner) lookLast(ctx context.Context, t *tenant) error {
	_, err := r.lookOnce(ctx, t.namespace, keptObjects)
	return err
}
