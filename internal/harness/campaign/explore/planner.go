package explore

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// planner makes an endless series of plans. No result feeds back into it, so shards need not talk to each other.
type planner struct {
	subject *subject.Subject
	traffic Traffic
	random  *rand.Rand
	sweep   []target
	// tried counts the plans so far that have each feature.
	tried map[string]int
	made  int
}

func newPlanner(s *subject.Subject, traffic Traffic, seed uint64) *planner {
	random := rand.New(rand.NewPCG(seed, 0))
	return &planner{subject: s, traffic: traffic, random: random, sweep: sweepOrder(traffic, random), tried: map[string]int{}}
}

// next starts with the two plans without faults. The sweep and random plans then take turns while the sweep lasts.
func (p *planner) next() *scenario.Scenario {
	var plan *scenario.Scenario
	switch p.made++; {
	case p.made == 1:
		plan, _ = cycle(p.subject)
	case p.made == 2:
		plan = departure(p.subject)
	case p.made%2 == 1 && len(p.sweep) > 0:
		plan = p.sweep[0].plan(p.subject)
		p.tried[p.sweep[0].feature()]++
		p.sweep = p.sweep[1:]
	default:
		plan = p.mostNovel()
	}
	return numbered(plan, p.made)
}

func numbered(plan *scenario.Scenario, n int) *scenario.Scenario {
	plan.Name = fmt.Sprintf("%03d-%s", n, plan.Name)
	return plan
}

// fingerprint is the same for two runs only if they have the same plans. It takes in the first of the plans
// themselves, which also depend on the subject's timeouts and on the release of kubechurn.
func fingerprint(o Options, traffic Traffic) string {
	const sampled = 64
	hash := sha256.New()
	fmt.Fprintln(hash, o.Seed, o.Plans, o.HTTP1)
	hash.Write(traffic.encode())
	p := newPlanner(o.Subject, traffic, o.Seed)
	for range sampled {
		hash.Write(scenario.Print(p.next()))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}
