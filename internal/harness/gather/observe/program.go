package observe

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/kubechurn/kubechurn/internal/harness/session/goruntime"
)

// Program is the executable that does a process's work. A shell or `go run` that only waits for it does not count.
type Program struct {
	PID    int
	IsGo   bool
	Module goruntime.Module
	// HasOtherGoPrograms means that other Go programs run beside or below it, of which any may be the one that matters.
	HasOtherGoPrograms bool
	// KeepsGarbage means that its runtime collects garbage late, so that resident memory can double without a leak.
	// WhyMemoryUnusable is set if resident memory says nothing about leaks at all.
	KeepsGarbage      bool
	WhyMemoryUnusable string
}

// Identify finds the program among the PIDs of a process and its descendants, which must list parents first.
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
		info, err := buildInfoOf(pid)
		switch hasChild := i < len(pids)-1; {
		case err != nil && hasChild && stat.NumThreads == 1, err == nil && info.Path == goCommand:
		case err != nil:
			return otherProgram(process), nil
		default:
			return goProgram(pid, info, pids[i+1:]), nil
		}
	}
	return Program{}, errors.New("the process has exited")
}

// goCommand is the path of the program behind `go run`.
const goCommand = "cmd/go"

func buildInfoOf(pid int) (*debug.BuildInfo, error) {
	return buildinfo.ReadFile(fmt.Sprintf("/proc/%d/exe", pid))
}

func goProgram(pid int, info *debug.BuildInfo, later []int) Program {
	program := Program{PID: pid, IsGo: true, Module: goruntime.Module(info.Main.Path), KeepsGarbage: true}
	program.HasOtherGoPrograms = slices.ContainsFunc(later, func(peer int) bool {
		_, err := buildInfoOf(peer)
		return err == nil
	})
	if goruntime.HasRaceDetector(info) {
		program.WhyMemoryUnusable = "it is built with -race"
	}
	return program
}

// otherProgram describes a program that is not written in Go. It recognises the runtimes that collect garbage late.
func otherProgram(process procfs.Proc) Program {
	program := Program{PID: process.PID}
	mappings, _ := process.ProcMaps()
	for _, mapping := range mappings {
		switch file, _, _ := strings.Cut(filepath.Base(mapping.Pathname), "."); file {
		case "libjvm", "libcoreclr":
			program.WhyMemoryUnusable = "its runtime (" + file + ") keeps garbage for as long as there is room"
		case "node", "libnode", "deno", "bun":
			program.KeepsGarbage = true
		}
	}
	return program
}

// Usage is what a process and its descendants take up.
type Usage struct {
	Threads int
	// Resident counts anonymous bytes, without the files that the kernel can drop again.
	Resident int64
}

// UsageOf adds up the usage of a process and its descendants. It leaves out one that has just exited.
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
