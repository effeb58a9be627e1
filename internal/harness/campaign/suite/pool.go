// Package suite runs many scenarios on a pool of control planes, and writes the report.
package suite

import (
	"context"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/kubechurn/kubechurn/internal/harness/campaign/trial"
)

// DefaultWorkers is one more than there are cores, since a scenario waits much of its time.
// It stops at six, by which the longest scenario sets the pace and each control plane only costs memory.
func DefaultWorkers() int { return min(runtime.GOMAXPROCS(0)+1, 6) }

// OnWorkers gives each of n workers a control plane of its own, and stops it when the worker returns.
// A worker begins as soon as its own control plane is up. The first error ends the others' context.
func OnWorkers(ctx context.Context, n int, progress io.Writer, work func(context.Context, *trial.Environment) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	for range n {
		workers.Go(func() error {
			env, err := trial.Start(ctx, progress)
			if err != nil {
				return err
			}
			return errors.Join(work(ctx, env), env.Stop())
		})
	}
	return workers.Wait()
}
