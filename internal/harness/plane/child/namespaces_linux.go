package child

import (
	"errors"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// capabilities are those that the watchdog needs in its namespaces, and that its process must not have.
var capabilities = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}

// unshare gives the watchdog mounts of its own, and for a Pod a network and a host name too. The user namespace allows
// that without root, and also keeps the process from reaching the host's mounts through /proc.
func unshare(attributes *syscall.SysProcAttr, isPod bool) error {
	attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	if isPod {
		attributes.Cloneflags |= syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS
	}
	if os.Geteuid() != 0 {
		attributes.AmbientCaps = append([]uintptr{unix.CAP_NET_BIND_SERVICE}, capabilities...)
	}
	return nil
}

// dropCapabilities keeps the process from inheriting them.
func dropCapabilities() error {
	for _, capability := range capabilities {
		err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_LOWER, capability, 0, 0)
		if os.Geteuid() == 0 {
			// Root regains at exec whatever is in its bounding set.
			err = unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		}
		if err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
	return nil
}

// hideDir mounts an empty folder over dir.
func hideDir(dir string) error {
	if err := syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_RDONLY, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	return dropCapabilities()
}

// setUpPod sets up the root folder, host name and network in the watchdog's namespaces. It returns when the caller
// asks for the process to start.
func setUpPod(pod *Pod) error {
	syscall.CloseOnExec(networkFD)
	if err := changeRoot(pod); err != nil {
		return err
	}
	if err := errors.Join(os.NewSyscallError("sethostname", unix.Sethostname([]byte(pod.Hostname))), setUpNetwork(pod), dropCapabilities()); err != nil {
		return err
	}
	if !serveSockets() {
		return errCancelled
	}
	go serveSockets()
	return nil
}

// serveSockets makes a socket in the Pod's network for each request from the caller. It returns when the caller asks
// for the start, or has gone.
func serveSockets() (start bool) {
	for asked := make([]byte, 1); ; {
		n, err := unix.Read(networkFD, asked)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if n != 1 || asked[0] == askStart {
			return n == 1
		}
		kind := unix.SOCK_STREAM
		if asked[0] == askUDPSocket {
			kind = unix.SOCK_DGRAM
		}
		socket, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			_, _ = unix.Write(networkFD, asked)
			continue
		}
		_ = unix.Sendmsg(networkFD, asked, unix.UnixRights(socket), nil, unix.MSG_NOSIGNAL)
		_ = unix.Close(socket)
	}
}

func replaceDescriptor(fd, with int) error {
	return os.NewSyscallError("dup3", unix.Dup3(with, fd, unix.O_CLOEXEC))
}

func howToAllowPods() string {
	for _, setting := range []struct{ name, forbids, allows string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "10000"},
		{"user.max_net_namespaces", "0", "10000"},
	} {
		if value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/")); strings.TrimSpace(string(value)) == setting.forbids {
			return "Allow them with: sudo sysctl " + setting.name + "=" + setting.allows
		}
	}
	return "They take Linux 5.12 or later. In a container, turn off its seccomp and AppArmor profiles."
}
