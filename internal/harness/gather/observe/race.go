package observe

import (
	"debug/buildinfo"
	"runtime/debug"
	"slices"
)

// DetectsRaces reports whether the program is a Go executable that was built with the race detector.
func DetectsRaces(program string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
