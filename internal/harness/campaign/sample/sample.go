// Package sample derives a probe from what a controller does with a sample input. It keeps only what it has seen hold.
package sample

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
	"github.com/kubechurn/kubechurn/internal/harness/check"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
)

// maxChildren limits the objects that a probe expects beside its first.
const maxChildren = 3

const awaitDone = ", {expect: {done: team-a}}"

var (
	errNoTenant = errors.New("neither the sample nor what the controller made of it is in the tenant's namespace or names that, so a probe would pass whatever " +
		"became of the tenant: add the Namespace that the sample is about, and refer to it")
	errServesOutsider = errors.New("the controller also serves the sample in a namespace that has not joined, so a probe would not depend on the tenant. " +
		"If every namespace is its tenant, take the labels off the sample's Namespace and write join: {}. If not, that is a bug")
)

type learner struct {
	env      *trial.Environment
	subject  *subject.Subject
	progress io.Writer
}

// Learn returns a probe with those inputs, and with changes towards the further samples. The subject's own probes play no part.
func Learn(ctx context.Context, env *trial.Environment, s *subject.Subject, inputs []scenario.Object, progress io.Writer, further ...[]scenario.Object) (subject.Probe, error) {
	l := learner{env, s, progress}
	probe, err := l.learn(ctx, inputs)
	if err != nil {
		return probe, err
	}
	return l.addChanges(ctx, probe, inputs, further)
}

func (l learner) learn(ctx context.Context, inputs []scenario.Object) (subject.Probe, error) {
	env, s := l.env, l.subject
	probe := subject.Probe{Name: strings.ToLower(fmt.Sprint(inputs[0]["kind"])), Apply: inputs}
	seen, err := preflight.Observe(ctx, env.Host, s, preflight.Sample{
		Inputs: inputs, Pokes: pokesFor(inputs), IsEnough: func(seen preflight.Observation) bool { return len(guess(probe, seen)) > 0 },
	})
	if err != nil {
		return probe, err
	}
	guesses := guess(probe, seen)
	if len(guesses) == 0 {
		if !inputsConcernTenant(probe, seen) {
			return probe, errNoTenant
		}
		return probe, nothingToExpect(seen)
	}
	for _, guess := range guesses {
		steps := "{expect: {served: team-a}}"
		if guess.CanBeUpdated() {
			steps = "{update: team-a}" + awaitDone
		}
		holds, err := l.try(ctx, "expect "+describe(guess.Expect), guess, steps, appears)
		if err != nil {
			return probe, err
		}
		if holds {
			return l.complete(ctx, guess, seen, steps)
		}
	}
	return probe, fmt.Errorf("none of these was seen again within %s for a second copy of the sample: write the probe's expect yourself", guessTimeout(s))
}

// guessTimeout is how long a guess may take to hold. It is short, since nothing backs off without faults, and every
// wrong guess costs this wait.
func guessTimeout(s *subject.Subject) time.Duration {
	return min(s.Timeouts.Served, s.Timeouts.Released)
}

// nothingToExpect says why what the controller wrote before it went quiet gives no guess.
func nothingToExpect(seen preflight.Observation) error {
	var kinds []string
	for _, object := range seen.Made {
		// A Lease comes of the leader election, and not of the sample.
		if object["kind"] != "Lease" {
			kinds = append(kinds, fmt.Sprint(object["kind"]))
		}
	}
	made := "it had created no object"
	if len(kinds) > 0 {
		slices.Sort(kinds)
		made = "what it had created (" + strings.Join(slices.Compact(kinds), ", ") + ") did not carry the sample's name in a name, a label or an owner"
	}
	return fmt.Errorf("the controller wrote something, but when it went quiet %s, and the sample's status, read in the sample's apiVersion, "+
		"had no condition or phase that tells of success. If its result comes later, as on a schedule, or is of another sort, write the probe's expect yourself", made)
}

func describe(expectations ...subject.Expectation) string {
	var texts []string
	for _, e := range expectations {
		text := fmt.Sprint(e.Object["kind"])
		if name, isNamed := e.Object["metadata"].(scenario.Object)["name"]; isNamed {
			text += fmt.Sprint(" ", name)
		}
		if vars.Mentions(e.Object, vars.Value) {
			text += " with $(VALUE)"
		} else if e.Changed != "" {
			text += " with a change of " + e.Changed
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

// complete turns a guess that has held in those steps into a probe.
func (l learner) complete(ctx context.Context, probe subject.Probe, seen preflight.Observation, steps string) (subject.Probe, error) {
	if !l.subject.Tenant.Join.Everyone() {
		holds, err := l.try(ctx, "an outsider is ignored", probe, "{create: outsider}, {expect: {released: outsider}}", staysAbsent)
		if err != nil || !holds {
			return probe, cmp.Or(err, errServesOutsider)
		}
	}
	probe, promiseSteps, err := l.addPromises(ctx, probe)
	if err != nil {
		return probe, err
	}
	// Further expectations are added only if they cost none of the promises.
	for _, more := range furtherExpectations(probe, seen) {
		wider := probe.Expecting(append(probe.Expectations(), more...)...)
		if holds, err := l.try(ctx, "also expect "+describe(more...), wider, steps+promiseSteps, func(model.Obligation) bool { return true }); holds || err != nil {
			return wider, err
		}
	}
	return probe, nil
}

// furtherExpectations returns what could be expected beside the probe's result, the most first: a status that tells of
// success together with the other children, and then each of those alone.
func furtherExpectations(probe subject.Probe, seen preflight.Observation) (choices [][]subject.Expectation) {
	own := subject.Probe{Apply: []scenario.Object{probe.Expect.Object}}
	var status, children []subject.Expectation
	for _, r := range resultsIn(probe, seen) {
		switch e := (subject.Expectation{Object: r.patterns[0]}); {
		case own.IsInput(e.Object):
		case r.isStatus:
			status = append(status, e)
		case len(children) < maxChildren:
			children = append(children, e)
		}
	}
	if len(status) > 0 && len(children) > 0 {
		choices = append(choices, slices.Concat(status, children))
	}
	return slices.DeleteFunc(append(choices, status, children), func(choice []subject.Expectation) bool { return len(choice) == 0 })
}

// addPromises also returns steps that try all the promises that it has kept, each after a comma.
func (l learner) addPromises(ctx context.Context, probe subject.Probe) (_ subject.Probe, steps string, err error) {
	// If the result is the input itself, it always goes with the input and cannot be damaged separately, so those
	// promises mean nothing.
	isOwnObject := !probe.IsInput(probe.Expect.Object)
	restores := func(harm scenario.Harm) func(*subject.Probe) {
		return func(p *subject.Probe) { p.RestoredAfter = append(slices.Clone(p.RestoredAfter), harm) }
	}
	for _, promise := range []struct {
		name, steps string
		applies     bool
		shownBy     func(model.Obligation) bool
		add         func(*subject.Probe)
	}{
		{"goneAfter delete", "{withdraw: team-a}" + awaitDone, isOwnObject, vanishesWithInput, func(p *subject.Probe) { p.GoneAfterDelete = true }},
		{"goneAfter leave", "{leave: team-a}, {expect: {released: team-a}}", !l.subject.Tenant.Join.Everyone() && probe.Expect.Changed == "", vanishesOnLeave, func(p *subject.Probe) { p.GoneAfterLeave = true }},
		{"restoredAfter delete", "{damage: {namespace: team-a, by: delete}}" + awaitDone, isOwnObject, appears, restores(scenario.Deletion)},
		{"restoredAfter edit", "{damage: {namespace: team-a, by: edit}}" + awaitDone, isOwnObject && probe.Shows(vars.Value), appears, restores(scenario.Edit)},
	} {
		if !promise.applies {
			continue
		}
		promising := probe
		promise.add(&promising)
		holds, err := l.try(ctx, promise.name, promising, promise.steps, promise.shownBy)
		if err != nil {
			return probe, "", err
		}
		if holds {
			probe, steps = promising, steps+", {join: team-a}, {expect: {served: team-a}}, "+promise.steps
		}
	}
	return probe, steps, nil
}

// try serves a tenant with the probe, and then runs the steps. It reports whether the subject met the obligations that
// shownBy selects, and did not crash.
func (l learner) try(ctx context.Context, what string, probe subject.Probe, steps string, shownBy func(model.Obligation) bool) (holds bool, err error) {
	sc, err := scenario.Parse("sample", []byte("{version: 1, steps: [{join: team-a}, {expect: {served: team-a}}, "+steps+"]}"))
	if err != nil {
		return false, err
	}
	variant := *l.subject
	variant.Tenant.Probes, variant.Waivers = []subject.Probe{probe}, nil
	variant.Timeouts.Served = guessTimeout(l.subject)
	res, err := l.env.Run(ctx, &variant, sc, trial.Options{OnFailure: trial.Stop})
	if _, failsPreflight := errors.AsType[*preflight.Error](err); err != nil && !failsPreflight {
		return false, err
	}
	holds = res.History != nil && isShown(res.History, shownBy) &&
		!slices.ContainsFunc(res.Violations, func(v result.Violation) bool { return v.Check == check.Crash })
	l.say(what, holds)
	return holds, nil
}

func (l learner) say(what string, holds bool) {
	fmt.Fprintf(l.progress, "  %s: %s\n", what, map[bool]string{true: "yes", false: "no"}[holds])
}

func appears(o model.Obligation) bool           { return o.Must == model.Appear && !o.ForWitness }
func staysAbsent(o model.Obligation) bool       { return o.Must == model.StayAbsent }
func vanishesWithInput(o model.Obligation) bool { return o.Must == model.Vanish && !o.ForLeave }
func vanishesOnLeave(o model.Obligation) bool   { return o.Must == model.Vanish && o.ForLeave }

// isShown reports whether the steps ran to their end, and obligations of that sort were met and never breached.
func isShown(h *history.History, by func(model.Obligation) bool) (shown bool) {
	for _, o := range model.Decisions(h) {
		if by(o.Obligation) && o.Status == model.Breached {
			return false
		}
		shown = shown || by(o.Obligation) && o.Status == model.Met && o.IsEvidence
	}
	return shown && !slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Halt != nil })
}
