package launch

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/kubechurn/kubechurn/internal/fakes"
	"github.com/kubechurn/kubechurn/internal/harness/plane/certificate"
	"github.com/kubechurn/kubechurn/internal/harness/plane/child"
	"github.com/kubechurn/kubechurn/internal/harness/plane/cluster"
	"github.com/kubechurn/kubechurn/internal/harness/plane/dns"
	"github.com/kubechurn/kubechurn/internal/harness/plane/fdlimit"
	"github.com/kubechurn/kubechurn/internal/harness/plane/relay"
	"github.com/kubechurn/kubechurn/internal/harness/session/pod"
)

// ClusterNetwork is what a Pod finds beyond its own loopback.
type ClusterNetwork interface {
	Resolve(ctx context.Context, name string) ([]netip.Addr, error)
	Dial(ctx context.Context, host string, port int) (net.Conn, error)
}

// nameServer is any address that is redirected.
const nameServer = "10.0.0.10"

// sandbox runs one instance in its own Linux namespaces, and forwards ports between the host and that Pod.
type sandbox struct {
	access Access
	// dir is the sandbox's own folder, and tempDir is $(TMPDIR).
	dir, tempDir string
	// ownsHTTPSPort means that the process listens on port 443, so the proxy must not.
	ownsHTTPSPort bool
	// in maps each host port to the Pod's port that it is forwarded to. out lists the host ports that the Pod can reach
	// under the same number.
	in  map[int]forward
	out []int
	// address and namespace are the Pod's. cluster is nil if its connections to Services and Pods lead nowhere.
	address   netip.Addr
	namespace string
	cluster   ClusterNetwork

	ports    *ports
	network  atomic.Pointer[child.Network]
	stopsOut []func()
}

// forward is the port in a Pod to which a variable leads.
type forward struct {
	variable string
	port     int
}

// open starts forwarding the host's ports into the Pod. That lasts across restarts.
func (s *sandbox) open() error {
	for onHost, to := range s.in {
		if err := s.listen(onHost, to.port); err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) listen(onHost, inPod int) error {
	return s.ports.forward(onHost, func(ctx context.Context) (net.Conn, error) { return s.dial(ctx, inPod) })
}

// inherit takes over the host's ports that led into another sandbox.
func (s *sandbox) inherit(old *sandbox) error {
	own := slices.Collect(maps.Values(s.in))
	for onHost, before := range old.in {
		if at := slices.IndexFunc(own, func(to forward) bool { return to.variable == before.variable }); at >= 0 {
			s.in[onHost] = own[at]
			if err := s.listen(onHost, own[at].port); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sandbox) dial(ctx context.Context, port int) (net.Conn, error) {
	network := s.network.Load()
	if network == nil {
		return nil, errors.New("the Pod has not started")
	}
	conn, err := network.Dial(ctx, child.Loopback(port))
	// A program may listen on only one of the Pod's two addresses.
	if errors.Is(err, syscall.ECONNREFUSED) && !s.address.IsLoopback() {
		conn, err = network.Dial(ctx, netip.AddrPortFrom(s.address, uint16(port)).String())
	}
	return conn, fdlimit.Note(err)
}

func dialHost(ctx context.Context, port int) (net.Conn, error) {
	return fdlimit.Dial(ctx, "tcp", child.Loopback(port))
}

// addPod makes the spec of one start run in the Pod. named holds the arguments and values from the subject file, which
// may name host paths that the process needs.
func (s *sandbox) addPod(spec *child.Spec, start pod.Start, named []string) error {
	rootDir, hosts, resolver := filepath.Join(s.dir, "root"), filepath.Join(s.dir, "hosts"), filepath.Join(s.dir, "resolv.conf")
	search := "nameserver " + nameServer + "\nsearch " + s.namespace + ".svc.cluster.local svc.cluster.local cluster.local\noptions ndots:5\n"
	names := "127.0.0.1 localhost " + start.Hostname + "\n::1 localhost\n127.0.0.1 " + strings.Join(certificate.APIServerNames, " ") + "\n"
	if err := errors.Join(os.MkdirAll(rootDir, 0o700), os.WriteFile(hosts, []byte(names), 0o644), os.WriteFile(resolver, []byte(search), 0o644)); err != nil {
		return err
	}
	mounts := append(slices.Clone(start.Mounts), child.Mount{Source: hosts, Target: "/etc/hosts", ReadOnly: true}, child.Mount{Source: resolver, Target: "/etc/resolv.conf", ReadOnly: true})
	needed := append([]string{spec.Command[0], spec.Dir}, filepath.SplitList(os.Getenv("PATH"))...)
	spec.Pod = &child.Pod{Hostname: start.Hostname, Address: s.address, RootDir: rootDir, Mounts: append(mounts, hostPathMounts(mounts, needed, append(named, s.tempDir, start.Home))...)}
	if s.cluster != nil {
		spec.Pod.Redirected = []netip.Prefix{cluster.Services, fakes.ClusterPods, fakes.LoopbackPods}
	}
	spec.BeforeStart = s.connect
	return nil
}

// connect opens the Pod's outgoing ports. The proxy accepts directly inside the Pod, with no relay in between, so that
// a fault acts on the process's own socket.
func (s *sandbox) connect(network *child.Network) error {
	s.disconnect()
	s.network.Store(network)
	apiPorts := []int{s.access.Port()}
	if !s.ownsHTTPSPort {
		apiPorts = append(apiPorts, pod.HTTPSPort)
	}
	for _, port := range apiPorts {
		listener, err := network.Listen(port)
		if err != nil {
			return err
		}
		s.access.Serve(listener)
		s.stopsOut = append(s.stopsOut, func() { _ = listener.Close() })
	}
	for _, port := range s.out {
		listener, err := network.Listen(port)
		if err != nil {
			return err
		}
		s.stopsOut = append(s.stopsOut, relay.Forward(listener, func(ctx context.Context) (net.Conn, error) { return dialHost(ctx, port) }))
	}
	return s.connectCluster(network)
}

// connectCluster answers the Pod's DNS queries, and forwards its connections to Services and to other Pods.
func (s *sandbox) connectCluster(network *child.Network) error {
	if s.cluster == nil {
		return nil
	}
	queries, err := network.ListenUDP(child.RedirectPort)
	if err != nil {
		return err
	}
	s.stopsOut = append(s.stopsOut, dns.Serve(queries, s.cluster.Resolve))
	listener, err := network.Listen(child.RedirectPort)
	if err != nil {
		return err
	}
	s.stopsOut = append(s.stopsOut, relay.ForwardEach(listener, func(ctx context.Context, from net.Conn) (net.Conn, error) {
		to, err := child.Destination(from.(*net.TCPConn))
		if err != nil {
			return nil, err
		}
		if to == netip.AddrPortFrom(certificate.APIServerAddress, pod.HTTPSPort) {
			return s.dial(ctx, s.access.Port())
		}
		return s.cluster.Dial(ctx, to.Addr().String(), int(to.Port()))
	}))
	return nil
}

// disconnect closes the listeners of the previous start, which would otherwise keep its network namespace alive.
func (s *sandbox) disconnect() {
	for _, stop := range s.stopsOut {
		stop()
	}
	s.stopsOut = nil
}

// hostPathMounts returns extra mounts for host paths: read-only ones for the needed paths that the Pod's mounts would
// hide, and writable ones for the named paths. A named path may follow an equals sign, as in a flag.
func hostPathMounts(mounts []child.Mount, needed, named []string) (kept []child.Mount) {
	writable := map[string]bool{}
	for _, path := range needed {
		if slices.ContainsFunc(mounts, func(m child.Mount) bool {
			return child.Within(resolved(path), m.Target) || child.Within(path, m.Target)
		}) {
			writable[filepath.Clean(path)] = false
		}
	}
	for _, word := range named {
		path := filepath.Clean(word[strings.LastIndex(word, "=")+1:])
		isPods := slices.ContainsFunc(mounts, func(m child.Mount) bool { return m.ReadOnly && child.Within(path, m.Target) })
		if !isPods && !child.Within(path, "/dev") && !child.Within(path, "/proc") && !child.Within(path, "/sys") {
			writable[path] = true
		}
	}
	for _, path := range slices.Sorted(maps.Keys(writable)) {
		hidesMount := slices.ContainsFunc(mounts, func(m child.Mount) bool { return child.Within(m.Target, path) })
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) && !hidesMount {
			kept = append(kept, child.Mount{Source: path, Target: path, ReadOnly: !writable[path]})
		}
	}
	return kept
}

func resolved(path string) string {
	linked, _ := filepath.EvalSymlinks(path)
	return linked
}
