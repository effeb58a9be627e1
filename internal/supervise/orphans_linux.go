package supervise

import "golang.org/x/sys/unix"

// adoptOrphans makes the worker's children this process's once the worker is dead, so that it can wait for them.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
