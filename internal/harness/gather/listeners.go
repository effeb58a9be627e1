package gather

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"

	"github.com/kubechurn/kubechurn/internal/harness/gather/observe"
	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/session"
	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/session/launch"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// listeners finds out, once for each URL of a process, whether what answers there is that process.
type listeners struct {
	session *session.Session
	known   map[string]*history.Unread
	sockets map[string]observe.Sockets
}

// checkPprof returns nil if the pprof URL belongs to the process. A helper may relay it, if the command line that comes
// through is the process's.
func (l *listeners) checkPprof(ctx context.Context, process *launch.Process) *history.Unread {
	return l.check("pprof", process, *process.Pprof, func() bool {
		return observe.IsProfileOf(ctx, l.session.Prober.HTTP, *process.Pprof, process.PIDs())
	})
}

// checkMetrics returns nil if the metrics URL belongs to the process, or to a helper that relays or exports for it.
func (l *listeners) checkMetrics(process *launch.Process) *history.Unread {
	return l.check("metrics", process, *process.Metrics, func() bool { return true })
}

func (l *listeners) check(key string, process *launch.Process, target subject.Endpoint, isRelayed func() bool) *history.Unread {
	id := key + " " + process.Name
	if unread, known := l.known[id]; known {
		return unread
	}
	own := process.PIDs()
	if process.InProcess != nil || process.ForwardsPort(portOf(target.URL)) {
		own = []int{os.Getpid()}
	}
	// The metrics are often served beside pprof, and reading the socket table is slow.
	address := fmt.Sprint(process.Name, " ", hostOf(target.URL))
	sockets, isRead := l.sockets[address]
	if !isRead || !sockets.HeldBy(own) {
		sockets = observe.ListenersAt(target.URL)
		l.sockets[address] = sockets
	}
	byHelper := func(p *launch.Process) bool { return p.Helper && sockets.HeldBy(p.PIDs()) }
	if l.known[id] = nil; len(sockets) > 0 && !sockets.HeldBy(own) && (!slices.ContainsFunc(l.session.Group.Processes(), byHelper) || !isRelayed()) {
		l.known[id] = &history.Unread{
			Cause: history.Foreign, Why: fmt.Sprintf("the %s URL of %s is served by another process: %s", key, process.Name, endpoint.Printable(target.URL)),
		}
	}
	return l.known[id]
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Host
}

// portOf returns 0 for a URL that names none.
func portOf(address string) int {
	parsed, err := url.Parse(address)
	if err != nil {
		return 0
	}
	port, _ := strconv.Atoi(parsed.Port())
	return port
}
