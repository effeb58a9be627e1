package proxy

import (
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/scenario"
)

func effectName(spec scenario.Fault) string {
	switch {
	case spec.Status != 0:
		return fmt.Sprint("status ", spec.Status)
	case spec.Delay > 0:
		return fmt.Sprint("delay ", spec.Delay)
	case spec.Hang:
		return "hang"
	case spec.LoseResponse:
		return "loseResponse"
	case spec.Kill:
		return "kill"
	}
	return "watch " + string(spec.Watch)
}
