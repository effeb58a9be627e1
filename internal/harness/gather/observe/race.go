package observe

import (
	"debug/buildinfo"
	"runtime/debug"
	"slices"
)

// DetectsRaces reports whether the program is a Go executable that was built with the race detector.
func DetectsRaces(program string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && hasRaceDetector(info)
}

func hasRaceDetector(info *debug.BuildInfo) bool {
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
