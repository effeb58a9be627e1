package suite

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

const (
	// maxWorkers bounds the control planes, since even an idle one takes a little processor time.
	maxWorkers = 24
	// maxWorkersIfUnknown is the bound where free memory cannot be read.
	maxWorkersIfUnknown = 8
	// memoryReserve must be free before another worker starts. It covers that worker, and the growth of the others.
	memoryReserve = 2 << 30
)

func hasMemoryFor(workers int) bool {
	free, known := freeMemory("/proc", "/sys/fs/cgroup")
	if !known {
		return workers < maxWorkersIfUnknown
	}
	return workers < maxWorkers && free >= memoryReserve
}

// freeMemory is the least of what the machine and each control group around this process have left.
func freeMemory(proc, cgroups string) (free int64, known bool) {
	fs, err := procfs.NewFS(proc)
	if err != nil {
		return 0, false
	}
	info, err := fs.Meminfo()
	if err != nil || info.MemAvailableBytes == nil {
		return 0, false
	}
	free = int64(*info.MemAvailableBytes)
	limitBy := func(dir, limitFile, usageFile string) {
		if limit := numberIn(filepath.Join(dir, limitFile)); limit > 0 {
			free = min(free, limit-numberIn(filepath.Join(dir, usageFile)))
		}
	}
	limitBy(filepath.Join(cgroups, "memory"), "memory.limit_in_bytes", "memory.usage_in_bytes")
	limitBy(cgroups, "memory.max", "memory.current")
	self, err := fs.Self()
	if err != nil {
		return free, true
	}
	groups, _ := self.Cgroups()
	for _, group := range groups {
		for dir := group.Path; group.HierarchyID == 0 && len(dir) > 1; dir = filepath.Dir(dir) {
			limitBy(filepath.Join(cgroups, dir), "memory.max", "memory.current")
		}
	}
	return free, true
}

// numberIn returns 0 for a file that is missing, or says "max".
func numberIn(file string) int64 {
	text, _ := os.ReadFile(file)
	n, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return n
}
