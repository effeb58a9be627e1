package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
)

// Upcoming is a scenario that is going to run. Steps estimates how many steps it will take, in all its runs.
type Upcoming struct {
	Name  string
	Steps int
}

// progress is how far a run has come.
type progress struct {
	// total is 0 if it is unknown.
	total, finished, failed int
	// running is in the order of starting.
	running []running

	// The estimate assumes that the steps which are left go as fast as those since began.
	began           time.Time
	stepsLeft       map[string]int
	steps, stepsRun int
}

type running struct {
	name, step string
	since      time.Time
	awaited    func() string
}

func (p *progress) expect(upcoming []Upcoming) {
	p.total, p.began, p.stepsLeft = p.finished+len(upcoming), time.Now(), map[string]int{}
	for _, u := range upcoming {
		p.stepsLeft[u.Name] += u.Steps
		p.steps += u.Steps
	}
}

// advance counts steps of a scenario, up to the number that was expected.
func (p *progress) advance(name string, steps int) {
	if steps = min(steps, p.stepsLeft[name]); steps > 0 {
		p.stepsLeft[name] -= steps
		p.stepsRun += steps
	}
}

func (p *progress) find(names ...string) int {
	return slices.IndexFunc(p.running, func(r running) bool { return slices.Contains(names, r.name) })
}

// drop reports whether one of that name was running.
func (p *progress) drop(names ...string) bool {
	i := p.find(names...)
	if i >= 0 {
		p.advance(p.running[i].name, math.MaxInt)
		p.running = slices.Delete(p.running, i, i+1)
	}
	return i >= 0
}

// isOver is true while a failure is held, for one.
func (p *progress) isOver() bool { return len(p.running) == 0 && p.finished > 0 }

// describe returns one line, with the counts and that many of the scenarios that have run longest.
func (p *progress) describe(now time.Time, scenarios int) string {
	parts := []string{}
	for _, r := range p.running[:min(scenarios, len(p.running))] {
		part := strings.TrimSuffix(fmt.Sprintf("%s %s: %s", r.name, now.Sub(r.since).Truncate(time.Second), r.step), ": ")
		if r.awaited != nil {
			part = strings.TrimSuffix(part+"; waiting for "+r.awaited(), "; waiting for ")
		}
		parts = append(parts, part)
	}
	if rest := len(p.running) - len(parts); rest > 0 {
		parts = append(parts, fmt.Sprintf("%d more running", rest))
	}
	return plain.Line("[" + p.counts(now) + "] " + cmp.Or(strings.Join(parts, " | "), "waiting for a control plane"))
}

func (p *progress) counts(now time.Time) string {
	text := fmt.Sprintf("%d done", p.finished)
	if p.total > 0 {
		text = fmt.Sprintf("%d/%d", p.finished, p.total)
	}
	if p.failed > 0 {
		text += fmt.Sprintf(", %d failed", p.failed)
	}
	// The first tenth says too little about the rest.
	if left := p.steps - p.stepsRun; left > 0 && 10*p.stepsRun >= p.steps {
		const unit = 10 * time.Second
		text += fmt.Sprintf(", about %s left", max((now.Sub(p.began)*time.Duration(left)/time.Duration(p.stepsRun)).Round(unit), unit))
	}
	return text
}
