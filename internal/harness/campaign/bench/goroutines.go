package bench

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// profiled returns the goroutine profile of each process that has one. It is the grouped form, which is much quicker
// to make and to read than the full dump that the checks need.
func (r *runner) profiled() []subject.Endpoint {
	var profiles []subject.Endpoint
	for _, process := range r.Group.UnderTest() {
		if process.Pprof != nil && process.InProcess == nil {
			profiles = append(profiles, observe.Profile(*process.Pprof, "goroutine?debug=1"))
		}
	}
	return profiles
}

type goroutines struct {
	all int
	// own leaves out the goroutines of HTTP libraries. Those come and go with connections, including the harness's.
	own int
}

func (r *runner) countGoroutines(ctx context.Context) (count goroutines, err error) {
	for _, profile := range r.profiled() {
		text, err := r.Prober.HTTP.Fetch(ctx, profile)
		if err != nil {
			return count, err
		}
		if !count.add(string(text)) {
			return count, fmt.Errorf("GET %s: the answer is no goroutine profile", endpoint.Printable(profile.URL))
		}
	}
	return count, nil
}

// add counts the goroutines in a profile. Each paragraph has "COUNT @ ADDRESSES" and then a line for each frame, the
// outermost last.
func (g *goroutines) add(profile string) (ok bool) {
	header, stacks, _ := strings.Cut(profile, "\n")
	for stack := range strings.SplitSeq(strings.TrimSpace(stacks), "\n\n") {
		number, _, _ := strings.Cut(stack, " @")
		n, err := strconv.Atoi(number)
		if err != nil {
			return false
		}
		g.all += n
		outermost := stack[strings.LastIndex(stack, "\n")+1:]
		if !strings.Contains(outermost, "\tnet/http") && !strings.Contains(outermost, "\tgolang.org/x/net/http2.") {
			g.own += n
		}
	}
	return strings.HasPrefix(header, "goroutine profile:")
}

func (r *runner) ownGoroutines(ctx context.Context) (int, error) {
	count, err := r.countGoroutines(ctx)
	return count.own, err
}

// learnGoroutinesAtRest counts the subject's goroutines without the measured tenant. It counts after that tenant has
// joined and left once, to include those that the first join starts for good.
func (r *runner) learnGoroutinesAtRest(ctx context.Context) error {
	const what = "the number of goroutines"
	if !r.wants(Exit) && !r.wants(ExitUnder429) {
		return nil
	}
	busy, err := r.stableCount(ctx, what, r.Subject.Timeouts.Quiet, r.ownGoroutines)
	if err != nil {
		return err
	}
	if err := r.leaveUntimed(ctx); err != nil {
		r.giveUp(err, Exit, ExitUnder429)
		return inOrder(ctx, r.newMeasuredNamespace, r.rejoin)
	}
	if r.goroutinesAtRest, err = r.stableCount(ctx, what, r.Subject.Timeouts.Quiet, r.ownGoroutines); err != nil {
		return err
	}
	if r.goroutinesAtRest >= busy {
		r.drop("no goroutine ends when a tenant leaves", Exit, ExitUnder429)
	}
	return r.rejoin(ctx)
}

func (r *runner) exited() goal {
	g := r.released()
	// Allow more time. A reflector that sleeps through its back-off has not leaked: it is slow, which this metric
	// should show.
	g.within += r.Subject.Timeouts.Served
	g.lastIsSlow = true
	g.conditions = append(g.conditions, func(ctx context.Context) (bool, string, error) {
		n, err := r.ownGoroutines(ctx)
		return n <= r.goroutinesAtRest, fmt.Sprintf("the subject has %d goroutines, and had %d after the first leave", n, r.goroutinesAtRest), err
	})
	return g
}
