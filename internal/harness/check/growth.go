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

// settledSample returns the event's sample, if that may be judged.
func settledSample(e history.Event) *history.Sample {
	if e.Sample == nil || !e.Sample.Settled {
		return nil
	}
	return e.Sample
}

func (j *judgement) markCheckedBySeries(samples series, unread *history.Unread) {
	if j.noteUnread(unread); len(samples) > 0 {
		j.markObservable()
	}
	if len(samples) >= history.MinSamples {
		// Samples around a short repeat add to its number, and could not rise often enough.
		repeated := samples.repeated()
		j.markCheckedIf(repeated == 0 || repeated >= history.MinSamples-1)
	}
}

// series is the samples of one run of a process that were taken under the same load as the last.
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

// with keeps one sample for each step, since no cycle lies between two of the same one.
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

// trend judges the lower envelope of a count: what leaked never goes away, so anything above a later sample was only
// passing. The envelope must rise often, and still rise near the end, which a warm-up or a bounded pool does not.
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

// cycles counts those of repeats, in each of which there may be several samples. Without any, each sample ends one.
func (ss series) cycles() int {
	if repeated := ss.repeated(); repeated >= history.MinSamples-1 {
		return min(repeated, len(ss)-1)
	}
	return len(ss) - 1
}

// rate words the growth per cycle and, where faults hit in between, per fault.
func (ss series) rate(g growth) string {
	gained, cycles := float64(g.to-g.from), ss.cycles()
	text := fmt.Sprintf("%.3g per cycle", gained/float64(cycles))
	if hits := ss[len(ss)-1].Hits - ss[0].Hits; hits > 0 {
		text += fmt.Sprintf(", %.3g per fault", gained/float64(hits))
	}
	return fmt.Sprintf("%s (%d to %d in %d cycles)", text, g.from, g.to, cycles)
}
