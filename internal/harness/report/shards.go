package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// sortShards puts runs in order, and checks that they are one whole run.
func sortShards(runs []*savedRun) error {
	if len(runs) == 1 && (runs[0].report == nil || runs[0].report.Shard == nil) {
		return nil
	}
	for _, run := range runs {
		if err := checkSameRun(run, runs[0]); err != nil {
			return err
		}
	}
	if err := checkOneKubernetes(runs); err != nil {
		return err
	}
	slices.SortStableFunc(runs, func(a, b *savedRun) int { return a.report.Shard.Index - b.report.Shard.Index })
	for i := 1; i < len(runs); i++ {
		if shard := runs[i].report.Shard; shard.Index == runs[i-1].report.Shard.Index {
			return badInput("shard %s is repeated: %s and %s", shardName(shard), runs[i-1].file, runs[i].file)
		}
	}
	return checkComplete(runs)
}

func checkSameRun(run, first *savedRun) error {
	if run.bench != nil {
		return badInput("%s: a benchmark cannot be merged; draw it on its own", run.benchFile)
	}
	r, want := run.report, first.report
	switch {
	case r.Shard == nil:
		return badInput("%s is not a shard; only the runs of one command with --shard I/N can be merged", run.file)
	case r.Subject != want.Subject:
		return badInput("%s tested the subject %q, but %s tested %q", run.file, r.Subject, first.file, want.Subject)
	case r.Shard.Count != want.Shard.Count:
		return badInput("%s is one of %d shards, but %s is one of %d", run.file, r.Shard.Count, first.file, want.Shard.Count)
	case r.Shard.Selection != want.Shard.Selection:
		return badInput("%s and %s are shards of different selections of scenarios or plans, or differ in the subject file, --bug or --http1; give every shard the same arguments",
			run.file, first.file)
	}
	return nil
}

// checkOneKubernetes checks that all shards ran on one version of Kubernetes. It ignores a shard that started no API
// server.
func checkOneKubernetes(runs []*savedRun) error {
	started := slices.DeleteFunc(slices.Clone(runs), func(run *savedRun) bool { return run.report.Kubernetes == "" })
	for _, run := range started {
		if first := started[0]; run.report.Kubernetes != first.report.Kubernetes {
			return badInput("%s ran on Kubernetes %s, but %s on %s; merge the shards of each version apart",
				run.file, run.report.Kubernetes, first.file, first.report.Kubernetes)
		}
	}
	return nil
}

func checkComplete(sorted []*savedRun) error {
	const named = 10
	count := sorted[0].report.Shard.Count
	var missing []string
	for index, rest := 1, sorted; index <= count && len(missing) < named; index++ {
		if len(rest) > 0 && rest[0].report.Shard.Index == index {
			rest = rest[1:]
		} else {
			missing = append(missing, fmt.Sprintf("%d/%d", index, count))
		}
	}
	switch n := count - len(sorted); {
	case n == 0:
		return nil
	case n == 1:
		return badInput("shard %s is missing", missing[0])
	case n > named:
		return badInput("shards %s and %d more are missing", strings.Join(missing, ", "), n-named)
	}
	return badInput("shards %s are missing", strings.Join(missing, ", "))
}

func shardName(s *result.Shard) string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// combine makes one report of sorted shards. Its time is that of the slowest, since shards run side by side.
func combine(runs []*savedRun) *result.Report {
	if len(runs) == 1 {
		return runs[0].report
	}
	merged := &result.Report{Version: result.FormatVersion, Subject: runs[0].report.Subject, Scenarios: []result.Scenario{}}
	var failures []string
	for _, run := range runs {
		r := run.report
		prefix := "shard " + shardName(r.Shard) + ": "
		merged.Seconds, merged.Kubernetes = max(merged.Seconds, r.Seconds), cmp.Or(merged.Kubernetes, r.Kubernetes)
		merged.SubjectFile = cmp.Or(merged.SubjectFile, r.SubjectFile)
		merged.Idle = result.SumIdle(merged.Idle, r.Idle)
		merged.Scenarios = append(merged.Scenarios, r.Scenarios...)
		for name, reason := range r.NotApplicable {
			if merged.NotApplicable == nil {
				merged.NotApplicable = map[string]string{}
			}
			merged.NotApplicable[name] = reason
		}
		for check, n := range r.Checked {
			if merged.Checked == nil {
				merged.Checked = map[string]int{}
			}
			merged.Checked[check] += n
		}
		if r.Error != "" {
			failures = append(failures, prefix+r.Error)
		}
		for _, note := range r.Notes {
			// A note that some shard lacks, such as an unused waiver, does not hold for the whole run.
			if slices.ContainsFunc(runs, func(other *savedRun) bool { return !slices.Contains(other.report.Notes, note) }) {
				note = prefix + note
			}
			if !slices.Contains(merged.Notes, note) {
				merged.Notes = append(merged.Notes, note)
			}
		}
	}
	merged.Error, merged.RBAC = strings.Join(failures, "\n"), unusedInAll(runs)
	return merged
}

// unusedInAll returns the permissions that no shard used. It returns nil if a shard does not say which it used, unless
// that one had nothing to run.
func unusedInAll(runs []*savedRun) (merged *result.RBAC) {
	for _, run := range runs {
		switch r := run.report; {
		case r.RBAC != nil:
			merged = cmp.Or(merged, r.RBAC).With(r.RBAC)
		case len(r.Scenarios) > 0 || r.Error != "":
			return nil
		}
	}
	return merged
}
