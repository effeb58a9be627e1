package bench

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
)

const (
	// MinSamples is the fewest samples of a row, and of its floor, that are compared.
	MinSamples = 20
	// tolerance is how much a median may grow. Two runs of the same code differ by more than their samples' scatter
	// explains, so significance alone would raise false alarms.
	tolerance = 0.2
	// alpha is the significance level of a whole comparison, which its rows share.
	alpha = 0.01
)

// Change is one of the subject's rows in two runs.
type Change struct {
	Metric  string
	Tenants int
	// Before and After are medians, as multiples of their own run's floor.
	Before, After float64
	// P is the p-value of a Mann-Whitney U test.
	P float64
	// Verdict is Skipped for a row that the earlier run lacks, and Inconclusive for one that should have been compared.
	Verdict result.Verdict
	Reason  string
}

// CheckBaseline says, before anything is measured, why the plan's run could not be compared with an earlier one.
func (p Plan) CheckBaseline(before *result.Bench) error {
	switch {
	case before.Error != "":
		return fmt.Errorf("that run was incomplete: %s", before.Error)
	case secret.Mask(before.Subject) != secret.Mask(p.Subject.Name):
		return fmt.Errorf("it measured %q, and this run would measure %q", before.Subject, p.Subject.Name)
	case before.HTTP1 != p.HTTP1:
		return errors.New("only one of the two runs has --http1")
	case p.Samples < MinSamples:
		return fmt.Errorf("a comparison needs --samples %d or more", MinSamples)
	}
	rows := p.asked(before)
	if len(rows) == 0 {
		return errors.New("it has no row for these --tenants and --metrics")
	}
	for _, row := range rows {
		if _, err := overFloor(before, row); err != nil {
			return fmt.Errorf("%s at %d tenants: %w", row.Metric, row.Tenants, err)
		}
	}
	return nil
}

// asked returns the subject's rows in a run that the plan also asks for.
func (p Plan) asked(b *result.Bench) []result.Latency {
	return slices.DeleteFunc(slices.Clone(b.Results), func(l result.Latency) bool {
		return !isOfSubject(l) || !slices.ContainsFunc(p.measurements(), func(s Measurement) bool {
			return s.Background == l.Tenants && slices.Contains(s.Metrics, l.Metric)
		})
	})
}

// Compare tests the plan's run against an earlier one. Each sample counts as a multiple of its own run's median floor,
// so that a machine that is slower throughout changes nothing.
func (p Plan) Compare(before, after *result.Bench) []Change {
	var changes []Change
	rows := p.asked(before)
	for _, row := range rows {
		changes = append(changes, compareRow(before, after, row, alpha/float64(len(rows))))
	}
	for _, row := range p.asked(after) {
		if _, known := find(before, row.Metric, row.Of, row.Tenants); !known {
			changes = append(changes, Change{Metric: row.Metric, Tenants: row.Tenants, Verdict: result.Skipped, Reason: "not in the earlier run"})
		}
	}
	return changes
}

func compareRow(before, after *result.Bench, row result.Latency, level float64) Change {
	c := Change{Metric: row.Metric, Tenants: row.Tenants, Verdict: result.Inconclusive, Reason: "not measured in this run"}
	current, measured := find(after, row.Metric, row.Of, row.Tenants)
	if !measured {
		return c
	}
	old, oldErr := overFloor(before, row)
	now, nowErr := overFloor(after, current)
	if err := errors.Join(oldErr, nowErr); err != nil {
		c.Reason = err.Error()
		return c
	}
	c.Before, c.After, c.Verdict, c.Reason = percentile(old, 50), percentile(now, 50), result.Pass, ""
	thresholds := &benchmath.Thresholds{CompareAlpha: level}
	c.P = benchmath.AssumeNothing.Compare(benchmath.NewSample(old, thresholds), benchmath.NewSample(now, thresholds)).P
	if c.P < level && c.After > c.Before*(1+tolerance) {
		c.Verdict = result.Fail
	}
	return c
}

func overFloor(b *result.Bench, row result.Latency) ([]float64, error) {
	floor, _ := find(b, result.MetricFloor, result.OfWatch, row.Tenants)
	if n := min(len(row.SamplesMs), len(floor.SamplesMs)); n < MinSamples {
		return nil, fmt.Errorf("it or its floor has %d samples, and a comparison needs %d", n, MinSamples)
	}
	if slices.Min(floor.SamplesMs) <= 0 || slices.Min(row.SamplesMs) <= 0 {
		return nil, errors.New("it or its floor has a sample that is not positive")
	}
	median := percentile(floor.SamplesMs, 50)
	ratios := make([]float64, len(row.SamplesMs))
	for i, ms := range row.SamplesMs {
		ratios[i] = ms / median
	}
	return ratios, nil
}

// Verdict is Fail after any regression, and Pass only if something was compared and nothing was inconclusive.
func Verdict(changes []Change) result.Verdict {
	for _, verdict := range []result.Verdict{result.Fail, result.Inconclusive, result.Pass} {
		if slices.ContainsFunc(changes, func(c Change) bool { return c.Verdict == verdict }) {
			return verdict
		}
	}
	return result.Inconclusive
}

// PrintChanges writes a comparison as a table for a terminal.
func PrintChanges(w io.Writer, changes []Change) {
	table := newTable(w)
	fmt.Fprintln(table, "\ntenants\tmetric\tp50/floor before\tnow\tchange\tp\tverdict")
	for _, c := range changes {
		if c.Reason != "" {
			fmt.Fprintf(table, "%d\t%s\t\t\t\t\t%s: %s\n", c.Tenants, c.Metric, c.Verdict, c.Reason)
			continue
		}
		fmt.Fprintf(table, "%d\t%s\t%.2f\t%.2f\t%+.0f%%\t%.2g\t%s\n", c.Tenants, c.Metric, c.Before, c.After, 100*(c.After/c.Before-1), c.P, c.Verdict)
	}
	_ = table.Flush()
}
