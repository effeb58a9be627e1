package check

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// ThreadLeak is violated when the threads of a process that is not a Go program grow with cycles or faults.
const ThreadLeak = "thread-leak"

var threadLeakHelp = help{
	promise: "A program that is not written in Go gains no threads with cycles or faults.",
	judged: []string{
		"The threads of a process and its descendants are counted together, at each sample.",
	},
	excused: []string{
		"Go programs, whose runtime starts and keeps threads as it sees fit. goroutine-leak judges them.",
	},
	checkedWhen: fmt.Sprintf("A process that is no Go program gave %v comparable samples.", history.MinSamples),
	findings:    "Process.",
	cannotSee: []string{
		"Anything on macOS, or tasks and coroutines that have no thread of their own.",
	},
	fix:   "End the thread, pool or child process of a tenant or a failed watch before starting the next.",
	rules: []section{samplesRule, growthRule, longerRunRule, releaseDeadlineRule, pausesRule},
}

func (registry) ThreadLeak() Check {
	return Check{ID: ThreadLeak, help: threadLeakHelp, whyNotChecked: tooFewCycles, judge: judgeThreads, waitUntil: waitToDrainIf(func(w *Wait, sample *history.Sample) bool {
		return len(seriesEndingIn(w.state, sample, hasThreads).growing(countThreads)) > 0
	})}
}

func judgeThreads(h *history.History, j *judgement) {
	model.Replay(h, func(s *model.State, e history.Event) {
		if settledSample(e) == nil {
			return
		}
		samples := seriesEndingIn(s, e.Sample, hasThreads)
		j.markCheckedBySeries(samples, e.Sample.Unread[history.ThreadGauge])
		for _, g := range samples.growing(countThreads) {
			j.reportGrowth(s, samples.isShort(), result.Violation{
				Process: e.Sample.Process, Message: fmt.Sprintf("%s gains threads: %s", e.Sample.Process, samples.rate(g)),
			})
		}
	})
}

func hasThreads(sample *history.Sample) bool { return sample.Threads > 0 }

func countThreads(sample *history.Sample) map[string]int {
	return map[string]int{"threads": sample.Threads}
}
