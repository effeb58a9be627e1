package explore

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vary"
)

// planner makes an endless series of plans. No result feeds back into it, so shards need not talk to each other.
type planner struct {
	subject    *subject.Subject
	traffic    Traffic
	random     *rand.Rand
	systematic [][]target
	// early counts the systematic plans that must still come before plan number earlyPlans.
	early int
	// maxUnnoticed is the longest that a correct subject may take to notice a planned fault.
	maxUnnoticed time.Duration
	unusual      []vary.Input
	// tried counts the plans so far that have each feature.
	tried map[string]int
	made  int
}

func newPlanner(o Options, traffic Traffic) *planner {
	random := rand.New(rand.NewPCG(o.Seed, 0))
	p := &planner{subject: o.Subject, traffic: traffic, random: random, tried: map[string]int{}}
	if !o.HTTP1 {
		p.maxUnnoticed = o.Subject.Timeouts.Served
	}
	for i := range o.Subject.Tenant.Probes {
		p.unusual = append(p.unusual, vary.Inputs(o.Subject, &o.Subject.Tenant.Probes[i])...)
	}
	p.systematic, p.early = systematicOrder(o.Subject, traffic, p.maxUnnoticed, random)
	return p
}

const plansWithoutFaults = 2

// next returns the next plan. The two without faults come first. Systematic and random plans then alternate until the
// systematic ones run out, except that the early ones all come before plan number earlyPlans.
func (p *planner) next() *scenario.Scenario {
	var plan *scenario.Scenario
	switch p.made++; {
	case p.made == 1:
		plan, _ = cycle(p.subject)
	case p.made == 2:
		plan = leaveForGood(p.subject)
	case p.made%2 == 1 && len(p.systematic) > 0, p.early > 0 && p.early > earlyPlans-p.made:
		plan = systematicPlan(p.subject, p.systematic[0])
		for _, t := range p.systematic[0] {
			p.tried[t.feature()]++
		}
		p.systematic, p.early = p.systematic[1:], p.early-1
	default:
		plan = p.mostNovel()
	}
	return numbered(plan, p.made)
}

func numbered(plan *scenario.Scenario, n int) *scenario.Scenario {
	plan.Name = fmt.Sprintf("%03d-%s", n, plan.Name)
	return plan
}

// fingerprint is the same for two runs only if they have the same plans. It hashes the first plans themselves too,
// since these also depend on the subject's timeouts and on the release of kubechurn.
func fingerprint(o Options, traffic Traffic) string {
	const sampled = 64
	hash := sha256.New()
	fmt.Fprintln(hash, o.Seed, o.Plans, o.HTTP1)
	hash.Write(o.Subject.Fingerprint())
	hash.Write(traffic.encode())
	p := newPlanner(o, traffic)
	for range sampled {
		hash.Write(scenario.Print(p.next()))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
