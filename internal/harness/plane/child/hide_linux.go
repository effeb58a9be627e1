package child

import (
	"os"
	"syscall"
)

const capSysAdmin = 21

// unshareMounts gives the watchdog mounts of its own. The user namespace allows that without root, and also keeps the
// process from reaching the host's mounts through /proc.
func unshareMounts(attributes *syscall.SysProcAttr) error {
	attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	if os.Geteuid() != 0 {
		attributes.AmbientCaps = []uintptr{capSysAdmin}
	}
	return nil
}

// cover mounts an empty folder over dir, and keeps the right to do so from being inherited.
func cover(dir string) error {
	const ambient, clearAll = 47, 4
	option, argument := uintptr(ambient), uintptr(clearAll)
	if os.Geteuid() == 0 {
		// Root regains at exec whatever is in its bounding set.
		option, argument = syscall.PR_CAPBSET_DROP, capSysAdmin
	}
	if err := syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_RDONLY, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, option, argument, 0, 0, 0, 0); errno != 0 {
		return os.NewSyscallError("prctl", errno)
	}
	return nil
}
