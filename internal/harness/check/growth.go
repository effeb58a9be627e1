package check

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// A leak rises once in every samplesPerRise samples. In a long series, alwaysEnoughRises will do.
const (
	samplesPerRise    = 4
	alwaysEnoughRises = 10
)

var tooFewCycles = fmt.Sprintf("growth shows only over %d or more cycles", history.MinSamples-1)

// settledSample returns the event's sample if the subject had time to drain before it, and otherwise nil. Only such
// samples can fail.
func settledSample(e history.Event) *history.Sample {
	if e.Sample == nil || !e.Sample.Settled {
		return nil
	}
	return e.Sample
}

// markCheckedBySeries marks the check as checked if there are enough samples to show growth.
func (j *judgement) markCheckedBySeries(samples series, unread *history.Unread) {
	if j.noteUnread(unread); len(samples) > 0 {
		j.markObservable()
	}
	if len(samples) >= history.MinSamples {
		// The samples before and after a short repeat make the series look long enough, but its few cycles could not show
		// enough rises.
		repeated := samples.repeated()
		j.markCheckedIf(repeated == 0 || repeated >= history.MinSamples-1)
	}
}

// series is the samples of one process, since it last started, that were taken under the same load as the last one.
type series []model.TimedSample

func seriesEndingIn(s *model.State, last *history.Sample, measured func(*history.Sample) bool) series {
	if !measured(last) {
		return nil
	}
	var same series
	for _, sample := range s.Process(last.Process).Samples {
		if sample.Load == last.Load && measured(sample.Sample) {
			same = same.with(sample)
		}
	}
	return same.with(model.TimedSample{Sample: last, Hits: s.Hits(), Cycles: s.Process(last.Process).Cycles})
}

// with appends a sample. It replaces an earlier one from the same step, since no cycle lies between the two.
func (ss series) with(sample model.TimedSample) series {
	if len(ss) > 0 && ss[len(ss)-1].Step == sample.Step {
		ss = ss[:len(ss)-1]
	}
	return append(ss, sample)
}

// growth is a count that keeps rising.
type growth struct {
	key      string
	from, to int
	rises    int
}

// growing returns the keys whose count keeps rising through the series.
func (ss series) growing(tally func(*history.Sample) map[string]int) []growth {
	if len(ss) < history.MinSamples {
		return nil
	}
	tallies := make([]map[string]int, len(ss))
	for i, sample := range ss {
		tallies[i] = tally(sample.Sample)
	}
	var found []growth
	for _, key := range slices.Sorted(maps.Keys(tallies[len(ss)-1])) {
		if g, leaks := trend(key, tallies); leaks {
			found = append(found, g)
		}
	}
	return found
}

// gain is how far the last count of the key is above the lowest.
func (ss series) gain(key string, tally func(*history.Sample) map[string]int) int {
	counts := make([]int, len(ss))
	for i, sample := range ss {
		counts[i] = tally(sample.Sample)[key]
	}
	return counts[len(ss)-1] - slices.Min(counts)
}

// trend reports whether a count leaks. What has leaked never goes away, so it looks only at the low points, and ignores
// any count that is above a later one. The low points must rise often, and still rise near the end. A warm-up or a
// bounded pool does not do that.
func trend(key string, tallies []map[string]int) (growth, bool) {
	intervals := len(tallies) - 1
	enough := min(max(history.MinSamples-1, intervals/samplesPerRise), alwaysEnoughRises)
	tail := max(1, intervals/3)

	g := growth{key: key, to: tallies[intervals][key]}
	g.from = g.to
	risesLate := false
	for i := intervals - 1; i >= 0; i-- {
		if count := tallies[i][key]; count < g.from {
			g.from = count
			g.rises++
			risesLate = risesLate || i >= intervals-tail
		}
	}
	return g, risesLate && g.rises >= enough
}

func (ss series) repeated() int { return ss[len(ss)-1].Cycles - ss[0].Cycles }

// cycles returns the number of cycles that the series spans. A cycle of a repeat may have several samples. Without a
// repeat, each sample counts as a cycle.
func (ss series) cycles() int {
	if repeated := ss.repeated(); repeated >= history.MinSamples-1 {
		return min(repeated, len(ss)-1)
	}
	return len(ss) - 1
}

// rate describes the growth per cycle and, if faults hit meanwhile, per fault.
func (ss series) rate(g growth) string {
	gained, cycles := float64(g.to-g.from), ss.cycles()
	text := fmt.Sprintf("%.3g per cycle", gained/float64(cycles))
	if hits := ss[len(ss)-1].Hits - ss[0].Hits; hits > 0 {
		text += fmt.Sprintf(", %.3g per fault", gained/float64(hits))
	}
	return fmt.Sprintf("%s (%d to %d in %d cycles)", text, g.from, g.to, cycles)
}
