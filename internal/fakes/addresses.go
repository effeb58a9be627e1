package fakes

import (
	"net/netip"
	"sync/atomic"
)

const loopback = "127.0.0.1"

// The ranges from which Pods get their addresses.
var (
	// LoopbackPods is safe for any process to dial, but EndpointSlices refuse its addresses.
	LoopbackPods = netip.MustParsePrefix("127.244.0.0/16")
	// ClusterPods is only for when all processes that may dial it have a network of their own.
	ClusterPods = netip.MustParsePrefix("10.244.0.0/16")
)

// addresses hands out the addresses of Pods. One comes again only after some 60,000 others.
type addresses struct {
	inCluster atomic.Bool
	count     atomic.Uint32
}

func (a *addresses) next() string {
	prefix := LoopbackPods
	if a.inCluster.Load() {
		prefix = ClusterPods
	}
	// The first 256 are left to Pods that are run elsewhere, and none ends in 0 or 255.
	n, address := a.count.Add(1), prefix.Addr().As4()
	address[2], address[3] = byte(1+n/254%255), byte(1+n%254)
	return netip.AddrFrom4(address).String()
}

// UseClusterAddresses chooses between ClusterPods and loopback addresses, for the Pods that start from now on.
func (f *Fakes) UseClusterAddresses(use bool) { f.addresses.inCluster.Store(use) }
