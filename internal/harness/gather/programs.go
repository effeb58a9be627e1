package gather

import (
	"context"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
)

// programs remembers which program a child process runs, until it restarts.
type programs map[context.Context]observe.Program

func (known programs) of(process *launch.Process) (observe.Program, *history.Unread) {
	life := process.RunContext()
	program, isKnown := known[life]
	if isKnown {
		return program, nil
	}
	if !observe.CanCountDescriptors() {
		return program, notOffered("this platform cannot inspect " + process.Name)
	}
	program, err := observe.Identify(process.PIDs())
	if err != nil {
		return program, notOffered(fmt.Sprintf("%s could not be inspected: %v", process.Name, err))
	}
	known[life] = program
	return program, nil
}

func inapplicable(why string) *history.Unread {
	return &history.Unread{Cause: history.Inapplicable, Why: why}
}
