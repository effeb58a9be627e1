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

func (registry) FDLeak() Check {
	return Check{ID: FDLeak, whyNotChecked: tooFewCycles, judge: judgeDescriptors, waitUntil: waitToDrainIf(func(w *Wait, sample *history.Sample) bool {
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
