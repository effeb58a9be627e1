package specimen

import (
	"context"
)

// blackHoleUnnoticed sets no deadline of its own, and so waits on a silent watch for ever.
func blackHoleUnnoticed(l *loop) { l.limit = context.WithCancel }
