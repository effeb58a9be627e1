package session

import (
	"context"

	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
)

// watchDescriptors ends the session when the harness runs out of descriptors. Close then fails, so that no verdict is
// given on what was recorded.
func (s *Session) watchDescriptors(ctx context.Context) (down, error) {
	// A shortage also counts if something that it caused has ended the session first.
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
