package observe

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// CanCountDescriptors reports whether this platform shows another process's descriptors.
func CanCountDescriptors() bool { return runtime.GOOS == "linux" }

// Descriptors counts the open descriptors of a process and its descendants, by kind and target.
// With withPeers it names each socket's other end, which costs a read of the machine's whole socket table.
func Descriptors(pids []int, withPeers func(port int) string) ([]history.Descriptor, error) {
	if len(pids) == 0 {
		return nil, errors.New("the process has exited")
	}
	var targets []string
	for i, pid := range pids {
		own, err := targetsOf(pid)
		if err != nil && i == 0 {
			return nil, err
		}
		targets = append(targets, own...)
	}
	var peers map[string]string
	if withPeers != nil {
		peers = socketPeers(pids[0], withPeers)
	}
	counts := map[history.Descriptor]int{}
	for _, target := range targets {
		if target != "" {
			counts[classify(target, peers)]++
		}
	}
	descriptors := make([]history.Descriptor, 0, len(counts))
	for descriptor, count := range counts {
		descriptor.Count = count
		descriptors = append(descriptors, descriptor)
	}
	slices.SortFunc(descriptors, func(a, b history.Descriptor) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Target, b.Target))
	})
	return descriptors, nil
}

func targetsOf(pid int) ([]string, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return nil, err
	}
	return process.FileDescriptorTargets()
}

func classify(target string, peers map[string]string) history.Descriptor {
	kind, rest, _ := strings.Cut(target, ":")
	switch kind {
	case "socket":
		return history.Descriptor{Kind: kind, Target: peers[strings.Trim(rest, "[]")]}
	case "pipe":
		return history.Descriptor{Kind: kind}
	case "anon_inode":
		return history.Descriptor{Kind: strings.Trim(rest, "[]")}
	}
	return history.Descriptor{Kind: "file", Target: target}
}

// socketPeers maps the inodes of TCP sockets to a description of their other end.
func socketPeers(pid int, nameOf func(port int) string) map[string]string {
	peers := map[string]string{}
	for _, socket := range append(tcpSockets(pid, procfs.FS.NetTCP), tcpSockets(pid, procfs.FS.NetTCP6)...) { //nolint:staticcheck // See tcpSockets.
		peer := "to " + cmp.Or(nameOf(int(socket.RemPort)), fmt.Sprintf("%s:%d", socket.RemAddr, socket.RemPort))
		if socket.St == listening {
			peer = fmt.Sprintf("listening on port %d", socket.LocalPort)
		}
		peers[strconv.FormatUint(socket.Inode, 10)] = peer
	}
	return peers
}

// listening is a socket's state in the kernel's table.
const listening = 10

// tcpSockets reads one of the socket tables of the process's network, or returns none where there is no such table. That
// is slow, and deprecated in favour of netlink, which would be a dependency for a rare look.
func tcpSockets(pid int, table func(procfs.FS) (procfs.NetTCP, error)) procfs.NetTCP {
	fs, err := procfs.NewFS("/proc/" + strconv.Itoa(pid))
	if err != nil {
		return nil
	}
	sockets, _ := table(fs)
	return sockets
}
