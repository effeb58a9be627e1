package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/session/poll"
	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
)

// writers is how many changes to background tenants are in flight at once: enough to keep the API server busy.
const writers = 32

func backgroundName(i int) string { return fmt.Sprintf("bench-background-%d", i+1) }

// joinBackground has all background tenants join at once, each with the first probe's input in place, and measures what
// they cost the subject.
func (r *runner) joinBackground(ctx context.Context) error {
	if r.Background == 0 {
		return nil
	}
	before, err := r.usage(ctx)
	if err != nil {
		return err
	}
	r.Progress(r.String()+": creating namespaces", 0, 1)
	works := make([]*probe.Work, r.Background)
	err = r.eachBackground(ctx, func(ctx context.Context, i int) (err error) {
		if err := r.Namespaces.Create(ctx, backgroundName(i)); err != nil {
			return err
		}
		works[i], err = r.giveFirstProbe(ctx, backgroundName(i))
		return err
	})
	if err != nil {
		return err
	}
	took, err := r.joinAll(ctx, works)
	if err != nil {
		return fmt.Errorf("joining all at once: %w", err)
	}
	if err := poll.Sleep(ctx, r.Subject.Timeouts.Quiet); err != nil || !r.wants(Cost) {
		return err
	}
	after, err := r.usage(ctx)
	r.cost = r.costOf(before, after, took)
	return err
}

func (r *runner) eachBackground(ctx context.Context, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := 0; i < r.Background && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// joinAll joins the background tenants, and returns the time until all are served. The served timeout starts anew for
// each one.
func (r *runner) joinAll(ctx context.Context, works []*probe.Work) (time.Duration, error) {
	start := time.Now()
	err := r.eachBackground(ctx, func(ctx context.Context, i int) error { return r.Namespaces.Join(ctx, backgroundName(i)) })
	for i := 0; i < len(works) && err == nil; i++ {
		r.Progress(r.String()+": joining", i, len(works))
		err = r.await(ctx, r.served(backgroundName(i), works[i]))
	}
	return time.Since(start), err
}

// usage is the sum over the subject's processes. What cannot be read on this platform is zero.
type usage struct{ goroutines, descriptors, memoryKB int }

func (r *runner) usage(ctx context.Context) (u usage, err error) {
	if !r.wants(Cost) {
		return u, nil
	}
	count, err := r.countGoroutines(ctx)
	if u.goroutines = count.all; err != nil || !observe.CanCountDescriptors() {
		return u, err
	}
	r.Prober.HTTP.CloseIdle()
	for _, process := range r.Group.UnderTest() {
		if process.InProcess != nil {
			continue
		}
		for _, pid := range process.PIDs() {
			u.addProcess(pid)
		}
	}
	return u, nil
}

// addProcess skips a process that has exited meanwhile, as a short-lived descendant may.
func (u *usage) addProcess(pid int) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return
	}
	descriptors, _ := process.FileDescriptorsLen()
	status, _ := process.NewStatus()
	u.descriptors += descriptors
	u.memoryKB += int(status.VmRSS / 1024)
}

func (r *runner) costOf(before, after usage, joinAll time.Duration) *result.Cost {
	each := func(total int) float64 { return float64(max(total, 0)) / float64(r.Background) }
	watches := 0
	for i := range r.Background {
		watches += r.watchCounter.on(backgroundName(i)).established
	}
	cost := &result.Cost{
		Of: r.Of, Tenants: r.Background, WatchesPerTenant: each(watches),
		GoroutinesPerTenant:  each(after.goroutines - before.goroutines),
		DescriptorsPerTenant: each(after.descriptors - before.descriptors),
		MemoryKBPerTenant:    each(after.memoryKB - before.memoryKB),
	}
	// Where every namespace is a tenant, they joined one by one as they were created, so there is no time to report.
	if !r.Subject.Tenant.Join.Everyone() {
		cost.JoinAllSeconds = joinAll.Round(time.Millisecond).Seconds()
	}
	return cost
}
