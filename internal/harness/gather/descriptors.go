package gather

import (
	"context"
	"fmt"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
)

func descriptors(s *session.Session) gauge {
	namePort := func(port int) string {
		for _, process := range s.Group.Processes() {
			if address, _ := s.Proxy.Endpoint(process.Name); portOf(address) == port {
				return "the API server"
			}
		}
		return ""
	}
	return func(_ context.Context, process *launch.Process, sample *history.Sample, last bool) {
		var why string
		switch {
		case !observe.CanCountDescriptors():
			why = "this platform cannot count another process's descriptors"
		case process.InProcess != nil:
			why = process.Name + " shares its descriptors with the harness"
		default:
			var withPeers func(int) string
			if last {
				withPeers = namePort
			}
			var err error
			if sample.Descriptors, err = observe.Descriptors(process.PIDs(), withPeers); err == nil {
				return
			}
			why = fmt.Sprintf("the descriptors of %s could not be read: %v", process.Name, err)
		}
		markUnread(sample, history.DescriptorGauge, notOffered(why))
	}
}
