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
func (r *rig) profiled() []subject.Endpoint {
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
	// own leaves out those that HTTP libraries start, which come and go with connections, the harness's included.
	own int
}

func (r *rig) countGoroutines(ctx context.Context) (count goroutines, err error) {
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

// add reads paragraphs of "COUNT @ ADDRESSES" and a line for each frame, the outermost last.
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

func (r *rig) ownGoroutines(ctx context.Context) (int, error) {
	count, err := r.countGoroutines(ctx)
	return count.own, err
}

// learnGoroutinesAtRest counts them after a visit, so that what the first tenant starts for good is counted in.
func (r *rig) learnGoroutinesAtRest(ctx context.Context) error {
	const what = "the number of goroutines"
	if !r.wants(Exit) && !r.wants(ExitUnder429) {
		return nil
	}
	busy, err := r.steady(ctx, what, r.Subject.Timeouts.Quiet, r.ownGoroutines)
	if err != nil {
		return err
	}
	if err := r.dismiss(ctx); err != nil {
		r.giveUp(err, Exit, ExitUnder429)
		return inTurn(ctx, r.moveVisitor, r.readmit)
	}
	if r.goroutinesAtRest, err = r.steady(ctx, what, r.Subject.Timeouts.Quiet, r.ownGoroutines); err != nil {
		return err
	}
	if r.goroutinesAtRest >= busy {
		r.drop("no goroutine ends when a tenant leaves", Exit, ExitUnder429)
	}
	return r.readmit(ctx)
}

func (r *rig) exited() goal {
	g := r.released()
	// A reflector that sleeps out its back-off is slow, which is what this is to show, and not leaked.
	g.within += r.Subject.Timeouts.Served
	g.lastIsSlow = true
	g.signs = append(g.signs, func(ctx context.Context) (bool, string, error) {
		n, err := r.ownGoroutines(ctx)
		return n <= r.goroutinesAtRest, fmt.Sprintf("the subject has %d goroutines, and had %d after the first leave", n, r.goroutinesAtRest), err
	})
	return g
}
