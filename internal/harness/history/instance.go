package history

import (
	"strconv"
	"strings"
)

// A history names each copy of a process. Subject files, scenarios and waivers name the process.
const replicaMark = "#"

// InstanceName names one of several replicas, counting from 1. No process has such a name.
func InstanceName(process string, replica int) string {
	return process + replicaMark + strconv.Itoa(replica)
}

// ProcessOf returns the process of which an instance is a replica, or the only copy.
func ProcessOf(instance string) string {
	process, _, _ := strings.Cut(instance, replicaMark)
	return process
}
