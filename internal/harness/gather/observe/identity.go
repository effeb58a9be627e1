package observe

import (
	"context"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/kubechurn/kubechurn/internal/harness/session/endpoint"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

// Sockets names sockets in the way that /proc shows the targets of descriptors, as in "socket:[123]".
type Sockets []string

// ListenersAt returns the sockets that may answer at a loopback URL. It returns none where it cannot tell.
func ListenersAt(address string) (sockets Sockets) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	host := net.ParseIP(parsed.Hostname())
	if parsed.Hostname() != "localhost" && !host.IsLoopback() && !host.IsUnspecified() {
		return nil
	}
	for _, table := range []func(procfs.FS) (procfs.NetTCP, error){procfs.FS.NetTCP, procfs.FS.NetTCP6} { //nolint:staticcheck // See tcpSockets.
		for _, socket := range tcpSockets(os.Getpid(), table) {
			reachable := host == nil || host.IsUnspecified() || socket.LocalAddr.IsUnspecified() || socket.LocalAddr.Equal(host)
			if socket.St == listening && reachable && strconv.FormatUint(socket.LocalPort, 10) == parsed.Port() {
				sockets = append(sockets, "socket:["+strconv.FormatUint(socket.Inode, 10)+"]")
			}
		}
		// An IPv4 socket is the one that answers at an IPv4 address.
		if len(sockets) > 0 && host.To4() != nil {
			break
		}
	}
	return sockets
}

// HeldBy reports whether one of the processes holds one of the sockets. It also says yes for a process whose
// descriptors cannot be read.
func (s Sockets) HeldBy(pids []int) bool {
	return slices.ContainsFunc(pids, func(pid int) bool {
		targets, err := targetsOf(pid)
		return err != nil || slices.ContainsFunc(targets, func(target string) bool { return slices.Contains(s, target) })
	})
}

// IsProfileOf reports whether the pprof handlers at the base URL give the command line of one of the processes.
func IsProfileOf(ctx context.Context, c *endpoint.Client, base subject.Endpoint, pids []int) bool {
	answer, err := c.Fetch(ctx, Profile(base, "cmdline"))
	return err == nil && anyProcess(pids, func(process procfs.Proc) bool {
		command, err := process.CmdLine()
		return err == nil && strings.Join(command, "\x00") == string(answer)
	})
}

// AnyStopped reports whether a signal has stopped one of the processes. It is false where that cannot be seen.
func AnyStopped(pids []int) bool {
	return anyProcess(pids, func(process procfs.Proc) bool {
		stat, err := process.Stat()
		return err == nil && stat.State == "T"
	})
}

func anyProcess(pids []int, holds func(procfs.Proc) bool) bool {
	return slices.ContainsFunc(pids, func(pid int) bool {
		process, err := procfs.NewProc(pid)
		return err == nil && holds(process)
	})
}
