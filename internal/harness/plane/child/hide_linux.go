package child

import (
	"os"
	"syscall"
)

// unshareMounts gives the watchdog mounts of its own. The user namespace allows that without root, and also keeps the
// process from reaching the host's mounts through /proc.
func unshareMounts(attributes *syscall.SysProcAttr) error {
	const capSysAdmin = 21
	attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attributes.AmbientCaps = []uintptr{capSysAdmin}
	return nil
}

// cover mounts an empty folder over dir, and keeps the right to do so from being inherited.
func cover(dir string) error {
	const ambient, clearAll = 47, 4
	if err := syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_RDONLY, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, ambient, clearAll, 0, 0, 0, 0); errno != 0 {
		return os.NewSyscallError("prctl", errno)
	}
	return nil
}
