package child

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Pod gives a process a host name, mounts and a network of its own. It sees the host's files, and cannot change them.
type Pod struct {
	Hostname string
	Mounts   []Mount
	// Address is the Pod's own, on its loopback device. It may be the zero value.
	Address netip.Addr
	// Redirected are the ranges, other than Address, whose TCP connections and DNS queries arrive at RedirectPort.
	Redirected []netip.Prefix
	// RootDir is an empty folder. The Pod's root is assembled on it, in mounts that the host does not see.
	RootDir string
}

// RedirectPort is above the ephemeral range, and no usual server has it.
const RedirectPort = 61999

// Mount shows a file or folder of the host at a path in a Pod.
type Mount struct {
	Source, Target string
	ReadOnly       bool
	// Scratch means that the source is a throwaway, in which the mount points of others may be made.
	Scratch bool
}

// Within reports whether a clean path is the folder, or below it.
func Within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// errCancelled is the watchdog's answer to a caller that has given up before the start.
var errCancelled = errors.New("cancelled before the start")

// The requests that a caller sends to a Pod's watchdog, one byte each.
const (
	askTCPSocket = 's'
	askUDPSocket = 'u'
	askStart     = 'g'
)

// networkFD is the descriptor on which the watchdog receives those requests.
const networkFD = 3

// Network is a Pod's loopback. A socket stays in the network in which it was made, so the watchdog makes them and hands
// them over, and the caller uses them as any other.
type Network struct {
	mu   sync.Mutex
	link *net.UnixConn
}

func newNetwork() (n *Network, watchdogsEnd *os.File, err error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	defer ours.Close()
	link, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return &Network{link: link.(*net.UnixConn)}, theirs, nil
}

// Dial connects to an address of the Pod.
func (n *Network) Dial(ctx context.Context, address string) (net.Conn, error) {
	return (&net.Dialer{Control: n.enter}).DialContext(ctx, "tcp4", address)
}

// ListenUDP receives the Pod's datagrams to a port. Close the connection when the process has gone.
func (n *Network) ListenUDP(port int) (net.PacketConn, error) {
	return (&net.ListenConfig{Control: n.enter}).ListenPacket(context.Background(), "udp4", Loopback(port))
}

// Listen accepts the Pod's connections to a port. Close the listener when the process has gone.
func (n *Network) Listen(port int) (net.Listener, error) {
	return (&net.ListenConfig{Control: n.enter}).Listen(context.Background(), "tcp4", Loopback(port))
}

// Loopback is the address of a port.
func Loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// enter swaps a socket that is not yet in use for one of the Pod's.
func (n *Network) enter(network, _ string, socket syscall.RawConn) error {
	request := byte(askTCPSocket)
	if network == "udp4" {
		request = askUDPSocket
	}
	inPod, err := n.socket(request)
	if err != nil {
		return fmt.Errorf("the Pod has gone: %w", err)
	}
	defer unix.Close(inPod)
	return errors.Join(socket.Control(func(fd uintptr) { err = replaceDescriptor(int(fd), inPod) }), err)
}

func (n *Network) socket(request byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, err := n.link.Write([]byte{request}); err != nil {
		return 0, err
	}
	rights := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := n.link.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) == 0 {
		return 0, errors.Join(errors.New("it made no socket"), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}

// open calls beforeStart and then has the process started, so that the caller can listen in the Pod before the process
// dials.
func (n *Network) open(beforeStart func(*Network) error) error {
	if err := beforeStart(n); err != nil {
		return err
	}
	_, err := n.link.Write([]byte{askStart})
	return err
}

// TryPod says why this machine cannot run a Pod, and what would allow it. dir is an empty folder.
func TryPod(dir string) error {
	if err := try(&Pod{Hostname: "trial", RootDir: dir}); err != nil {
		return fmt.Errorf("this machine cannot give a process user, mount and network namespaces (%w). %s", err, howToAllowPods())
	}
	return nil
}

// TryRedirect says why a Pod on this machine cannot have Redirected ranges. dir is an empty folder.
func TryRedirect(dir string) error {
	if err := try(&Pod{Hostname: "trial", RootDir: dir, Redirected: []netip.Prefix{netip.MustParsePrefix("127.1.0.0/16")}}); err != nil {
		return fmt.Errorf("this machine's kernel offers no address translation with nftables (%w)", err)
	}
	return nil
}

func try(pod *Pod) error {
	self, err := Self()
	if err != nil {
		return err
	}
	errWorks := errors.New("that is enough")
	_, err = Start(Spec{Command: []string{self}, Pod: pod, BeforeStart: func(n *Network) error {
		listener, err := n.Listen(0)
		if err != nil {
			return err
		}
		return errors.Join(errWorks, listener.Close())
	}})
	if errors.Is(err, errWorks) {
		return nil
	}
	return err
}
