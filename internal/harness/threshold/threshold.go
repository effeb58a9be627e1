// Package threshold holds the numbers that the harness applies while it records a run, and that the checks quote in their
// help. A check may not import the code that records, so both read the numbers here and cannot disagree.
package threshold

import "time"

const (
	// MinBaselineRuns is how often a scenario runs without its faults, to show which fields vary by themselves.
	MinBaselineRuns = 2
	// MaxBaselineRuns must agree before a difference counts. Where a count depends on timing, two often agree by chance.
	MaxBaselineRuns = 6

	// ProgressKeys matches the keys of a status or an annotation that record how the subject got somewhere. A fault may
	// change those, so they are left out when end states are compared.
	ProgressKeys = "generation|revision|reason|message|retry|retries|attempt|fail|error"

	// FalseStatusTime is how long a status may go on saying Ready while a result is missing.
	FalseStatusTime = 2 * time.Second

	// MinMemoryCycles is the shortest repeat in which memory is read. A warm-up would take up all of a shorter one.
	MinMemoryCycles = 8
	// SampleRetryTime is how long a sample is taken again until two agree. The checks allow for one that never does.
	SampleRetryTime = 100 * time.Millisecond
	// TracedAncestors is how many ancestors of each goroutine a dump shows. It is text, as in the GODEBUG setting.
	TracedAncestors = "3"
	// OldestObjectsShown is how many leaked objects are named in the evidence.
	OldestObjectsShown = 3

	// FirstRestartPause comes before a process that has ended is started again. It doubles, as a kubelet's does.
	FirstRestartPause = 250 * time.Millisecond
	// LongestRestartPause is where the doubling stops.
	LongestRestartPause = 8 * time.Second
	// CrashRerunTime bounds the further runs that look for other crashes of a scenario.
	CrashRerunTime = 20 * time.Second

	// LongestPollPause is the longest time between two looks at something that the harness waits for.
	LongestPollPause = 200 * time.Millisecond
	// WatchRetryGrace is how long a watch is waited for that need not come back. client-go first backs off for up to 1.6 s.
	WatchRetryGrace = 2 * time.Second
	// StarvedShare is how much of a second a process must have lost, waiting for a processor, for the history to record that.
	StarvedShare = 0.6
	// ShortestPause is how long kubechurn itself must have been stopped for the history to record that.
	ShortestPause = time.Second
)
