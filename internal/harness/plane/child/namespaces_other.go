//go:build !linux

package child

import (
	"errors"
	"net"
	"net/netip"
	"syscall"
)

func unshare(*syscall.SysProcAttr, bool) error { return errors.ErrUnsupported }

func hideDir(string) error { return errors.ErrUnsupported }

func setUpPod(*Pod) error { return errors.ErrUnsupported }

func replaceDescriptor(int, int) error { return errors.ErrUnsupported }

func howToAllowPods() string { return "Only Linux has them: run kubechurn in a Linux machine." }

// Destination is only for Linux.
func Destination(*net.TCPConn) (netip.AddrPort, error) {
	return netip.AddrPort{}, errors.ErrUnsupported
}
