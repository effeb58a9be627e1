package child

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Self returns a path that runs the current executable, even one that has since been deleted or replaced.
func Self() (string, error) { return "/proc/self/exe", nil }

// becomeSubreaper makes the watchdog the parent of every orphan below it, and returns the attributes for its process.
func becomeSubreaper() (*syscall.SysProcAttr, error) {
	const setChildSubreaper = 36
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0); errno != 0 {
		return nil, os.NewSyscallError("prctl", errno)
	}
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}, nil
}

// setTimerSlack applies to the calling thread and what it then starts. If it fails, that only costs processor time.
func setTimerSlack(slack time.Duration) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(slack.Nanoseconds()), 0)
}

// killStrays has nothing to do: a subreaper without children has no descendants.
func killStrays(int) {}

// descendants lists the live processes below root, parents first.
func descendants(root int) []int {
	children := listedChildren
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		children = scannedChildren() // a kernel without CONFIG_PROC_CHILDREN
	}
	var live []int
	seen := map[int]bool{}
	for queue := children(root); len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		if seen[pid] { // adopted during the walk
			continue
		}
		seen[pid] = true
		if _, alive := inspect(pid); alive {
			live = append(live, pid)
			queue = append(queue, children(pid)...)
		}
	}
	return live
}

func listedChildren(pid int) []int {
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := os.ReadDir(tasks)
	var children []int
	for _, thread := range threads {
		list, _ := os.ReadFile(tasks + thread.Name() + "/children")
		for field := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(field); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

func scannedChildren() func(pid int) []int {
	byParent := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent, _ := inspect(pid)
			byParent[parent] = append(byParent[parent], pid)
		}
	}
	return func(pid int) []int { return byParent[pid] }
}

// inspect returns a process's parent, and whether it is alive. It reads /proc without a library, since every import of
// this package runs its init code before a watchdog can start.
func inspect(pid int) (parent int, alive bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const state, ppid, threads = 0, 1, 17
	if len(fields) <= threads {
		return 0, false
	}
	parent, _ = strconv.Atoi(fields[ppid])
	// A process whose first thread has exited shows as a zombie while the others run.
	return parent, fields[state] != "Z" || fields[threads] != "1"
}
