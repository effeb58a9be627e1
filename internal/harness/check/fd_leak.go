package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

const targetsShown = 5

// FDLeak is violated when open descriptors grow with cycles or faults.
const FDLeak = "fd-leak"

var fdLeakHelp = help{
	promise: "Open descriptors do not grow with cycles or faults.",
	judged: []string{
		"The descriptors of a process and its descendants are counted at each sample, by kind: file, socket, pipe and so " +
			"on.",
	},
	excused: []string{
		"Idle connections, which the harness closes before a sample.",
	},
	checkedWhen: fmt.Sprintf("A process gave %v comparable samples.", history.MinSamples),
	findings:    "Kind of descriptor.",
	cannotSee: []string{
		"Anything on macOS, or in a subject that runs in the test's process.",
		"A leaked watch under HTTP/2, which carries all watches on one socket. Only a scenario with \"http1: true\", or " +
			"--http1, shows it as a descriptor.",
		"A file that a Go program has dropped, if the garbage collections that memory-leak forces close it.",
	},
	fix:   "Close files and response bodies on error paths too, and share one transport between tenants.",
	rules: []section{samplesRule, growthRule, longerRunRule, releaseDeadlineRule, pausesRule},
}

func (registry) FDLeak() Check {
	return Check{ID: FDLeak, help: fdLeakHelp, whyNotChecked: tooFewCycles, judge: judgeDescriptors, waitUntil: waitToDrainIf(func(w *Wait, sample *history.Sample) bool {
		return len(growingDescriptors(w.state, sample)) > 0
	})}
}

func judgeDescriptors(h *history.History, j *judgement) {
	model.Replay(h, func(s *model.State, e history.Event) {
		if settledSample(e) == nil {
			return
		}
		samples := seriesEndingIn(s, e.Sample, hasDescriptors)
		j.markCheckedBySeries(samples, e.Sample.Unread[history.DescriptorGauge])
		for _, g := range growingDescriptors(s, e.Sample) {
			j.reportGrowth(s, samples.isShort(), result.Violation{
				Identity: result.Identity{Resource: g.key},
				Process:  e.Sample.Process,
				Message:  fmt.Sprintf("%s gains descriptors of kind %q: %s", e.Sample.Process, g.key, samples.rate(g)),
				Evidence: gainedTargets(g.key, samples[0].Sample, e.Sample),
			})
		}
	})
}

func hasDescriptors(sample *history.Sample) bool { return sample.Descriptors != nil }

// growingDescriptors counts by kind and not by target, since each leaked file may have a name of its own.
func growingDescriptors(s *model.State, last *history.Sample) []growth {
	return seriesEndingIn(s, last, hasDescriptors).growing(func(sample *history.Sample) map[string]int {
		tally := map[string]int{}
		for _, d := range sample.Descriptors {
			tally[d.Kind] += d.Count
		}
		return tally
	})
}

func gainedTargets(kind string, first, last *history.Sample) []string {
	before := map[string]int{}
	for _, d := range first.Descriptors {
		if d.Kind == kind {
			before[d.Target] = d.Count
		}
	}
	var gained []history.Descriptor
	for _, d := range last.Descriptors {
		if d.Kind == kind && d.Count > before[d.Target] {
			gained = append(gained, d)
		}
	}
	slices.SortStableFunc(gained, func(a, b history.Descriptor) int { return cmp.Compare(b.Count, a.Count) })
	var lines []string
	for i, d := range gained {
		if i == targetsShown {
			return append(lines, fmt.Sprintf("and %d more targets", len(gained)-i))
		}
		lines = append(lines, fmt.Sprintf("%d open: %s %s", d.Count, d.Kind, d.Target))
	}
	return lines
}
