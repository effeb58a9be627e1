package observe

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/prometheus/procfs"
)

// Program is what does a process's work, behind any shell or `go run` that only waits for it.
type Program struct {
	PID    int
	IsGo   bool
	Module Module
	// Opaque says why its resident memory tells nothing of what it keeps, if that is so.
	Opaque string
}

// Identify takes a process and its descendants, parents first.
func Identify(pids []int) (Program, error) {
	for i, pid := range pids {
		process, err := procfs.NewProc(pid)
		if err != nil {
			return Program{}, err
		}
		stat, err := process.Stat()
		if err != nil {
			return Program{}, err
		}
		info, err := buildinfo.ReadFile(fmt.Sprintf("/proc/%d/exe", pid))
		switch hasChild := i < len(pids)-1; {
		case err != nil && hasChild && stat.NumThreads == 1, err == nil && info.Path == "cmd/go":
		case err != nil:
			return Program{PID: pid, Opaque: lazyCollector(process)}, nil
		case hasRaceDetector(info):
			return Program{pid, true, Module(info.Main.Path), "it is built with -race"}, nil
		default:
			return Program{PID: pid, IsGo: true, Module: Module(info.Main.Path)}, nil
		}
	}
	return Program{}, errors.New("the process has exited")
}

// lazyCollector knows the runtimes that let garbage fill a share of the machine's memory before they collect it.
func lazyCollector(process procfs.Proc) string {
	mappings, _ := process.ProcMaps()
	for _, mapping := range mappings {
		if library := filepath.Base(mapping.Pathname); library == "libjvm.so" || library == "libcoreclr.so" {
			return "its runtime (" + library + ") keeps garbage for as long as there is room"
		}
	}
	return ""
}

// Usage is what a process and its descendants take up.
type Usage struct {
	Threads int
	// Resident counts anonymous bytes, without the files that the kernel can drop again.
	Resident int64
}

// UsageOf leaves out a descendant that has just exited.
func UsageOf(pids []int) (usage Usage, err error) {
	for _, pid := range pids {
		if process, err := procfs.NewProc(pid); err == nil {
			stat, _ := process.Stat()
			status, _ := process.NewStatus()
			usage = Usage{usage.Threads + stat.NumThreads, usage.Resident + int64(status.RssAnon+status.RssShmem+status.VmSwap)}
		}
	}
	if usage.Threads == 0 {
		return usage, errors.New("the process has exited")
	}
	return usage, nil
}
