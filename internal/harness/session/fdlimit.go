package session

import (
	"context"

	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
)

// watchDescriptors aborts the session when the harness runs out of file descriptors. Close then fails, so that the
// recording gets no verdict.
func (s *Session) watchDescriptors(ctx context.Context) (teardown, error) {
	// Keep watching after the session's context ends, since the shortage may be what ended it.
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	shortage := make(chan error, 1)
	go func() {
		err := fdlimit.Watch(ctx)
		if err != nil {
			s.abort(err)
		}
		shortage <- err
	}()
	return func(context.Context) error {
		stop()
		return <-shortage
	}, nil
}
