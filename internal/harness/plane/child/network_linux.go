package child

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// setUpNetwork gives the Pod a loopback device and nothing else, so no packet can leave it.
func setUpNetwork(pod *Pod) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(socket)
	loopback, _ := unix.NewIfreq("lo") // The name is short enough.
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return os.NewSyscallError("raise the loopback", err)
	}
	// A range needs a route before it can be redirected. An address on the loopback device gives its whole range one.
	ranges := pod.Redirected
	if pod.Address.IsValid() {
		ranges = append([]netip.Prefix{netip.PrefixFrom(pod.Address, 32)}, ranges...)
	}
	for i, r := range ranges {
		if r.Addr().IsLoopback() {
			continue
		}
		if err := addAddress(socket, fmt.Sprint("lo:", i), r); err != nil {
			return os.NewSyscallError("add an address", err)
		}
	}
	return redirect(pod)
}

func addAddress(socket int, alias string, r netip.Prefix) error {
	set := func(request uint, value []byte) error {
		setting, _ := unix.NewIfreq(alias) // The name is short enough.
		return cmp.Or(setting.SetInet4Addr(value), unix.IoctlIfreq(socket, request, setting))
	}
	address := r.Addr()
	if !r.IsSingleIP() {
		address = address.Next()
	}
	return cmp.Or(set(unix.SIOCSIFADDR, address.AsSlice()), set(unix.SIOCSIFNETMASK, net.CIDRMask(r.Bits(), 32)))
}

// redirect uses address translation, since a listener for each Service's port would clash with the process's own.
func redirect(pod *Pod) error {
	if len(pod.Redirected) == 0 {
		return nil
	}
	var rules nftables.Conn
	table := rules.AddTable(&nftables.Table{Family: nftables.TableFamilyIPv4, Name: "kubechurn"})
	chain := rules.AddChain(&nftables.Chain{
		Table: table, Name: "output", Type: nftables.ChainTypeNAT, Hooknum: nftables.ChainHookOutput, Priority: nftables.ChainPriorityNATDest,
	})
	add := func(parts ...[]expr.Any) {
		rules.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: slices.Concat(parts...)})
	}
	if pod.Address.IsValid() {
		add(destinationIn(netip.PrefixFrom(pod.Address, 32)), []expr.Any{&expr.Verdict{Kind: expr.VerdictAccept}})
	}
	toOurPort := []expr.Any{&expr.Immediate{Register: 1, Data: binary.BigEndian.AppendUint16(nil, RedirectPort)}, &expr.Redir{RegisterProtoMin: 1}}
	isDNS := []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: 2, Len: 2}, &expr.Cmp{Register: 1, Data: []byte{0, 53}},
	}
	for _, r := range pod.Redirected {
		add(destinationIn(r), protocolIs(unix.IPPROTO_TCP), toOurPort)
		add(destinationIn(r), protocolIs(unix.IPPROTO_UDP), isDNS, toOurPort)
	}
	return rules.Flush()
}

// destinationIn takes a range of whole bytes.
func destinationIn(r netip.Prefix) []expr.Any {
	const offsetInHeader = 16
	length := r.Bits() / 8
	return []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: offsetInHeader, Len: uint32(length)},
		&expr.Cmp{Register: 1, Data: r.Addr().AsSlice()[:length]},
	}
}

func protocolIs(protocol byte) []expr.Any {
	return []expr.Any{&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1}, &expr.Cmp{Register: 1, Data: []byte{protocol}}}
}

// Destination returns the address that was dialled, for a connection that arrived at RedirectPort.
func Destination(conn *net.TCPConn) (dialled netip.AddrPort, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return dialled, err
	}
	// The kernel writes a sockaddr_in, which fits into this type.
	var answer *unix.IPv6Mreq
	if closed := raw.Control(func(fd uintptr) { answer, err = unix.GetsockoptIPv6Mreq(int(fd), unix.SOL_IP, unix.SO_ORIGINAL_DST) }); closed != nil || err != nil {
		return dialled, cmp.Or(closed, err)
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(answer.Multiaddr[4:8])), binary.BigEndian.Uint16(answer.Multiaddr[2:4])), nil
}
