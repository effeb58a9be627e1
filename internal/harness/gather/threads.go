package gather

import (
	"context"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
)

// threads counts a process's threads. It leaves out Go programs, whose runtime starts threads as it sees fit and keeps
// them.
func threads(known programs) gauge {
	count := func(process *launch.Process) (int, *history.Unread) {
		isGo := inapplicable("a Go program's goroutines are counted in place of its threads")
		if process.InProcess != nil {
			return 0, isGo
		}
		program, unread := known.of(process)
		if unread != nil {
			return 0, unread
		}
		if program.IsGo {
			return 0, isGo
		}
		usage, err := observe.UsageOf(process.PIDs())
		if err != nil {
			return 0, notOffered(fmt.Sprintf("the threads of %s could not be counted: %v", process.Name, err))
		}
		return usage.Threads, nil
	}
	return func(_ context.Context, process *launch.Process, sample *history.Sample, _ bool) {
		var unread *history.Unread
		if sample.Threads, unread = count(process); unread != nil {
			markUnread(sample, history.ThreadGauge, unread)
		}
	}
}
