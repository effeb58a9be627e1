package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// Call runs a Go function of the scenario's. It may have written anything, to which the subject may rightly react.
func (r *runner) Call(ctx context.Context, c *scenario.Call) error {
	touchAll := func() {
		for _, namespace := range r.Namespaces.Made() {
			r.touch(namespace)
		}
		r.Recorder.Record(history.Event{Applied: &history.Applied{}})
	}
	touchAll()
	start := time.Now()
	err := callApart(ctx, c.Func)
	if touchAll(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	outcome := history.Outcome{Of: history.ScenarioCondition, Met: err == nil, Object: c.Name, Want: c.Name + " to succeed", Waited: time.Since(start)}
	if err != nil {
		outcome.Saw, err = err.Error(), errStopEarly
	}
	r.record(outcome)
	return err
}

// callApart survives a failed assertion, which panics or ends its goroutine, so that the subject is still stopped.
func callApart(ctx context.Context, f func(context.Context) error) error {
	done := make(chan error)
	go func() {
		err := errors.New("it ended its goroutine")
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("a panic: %v", value)
			}
			done <- err
		}()
		err = f(ctx)
	}()
	return <-done
}
