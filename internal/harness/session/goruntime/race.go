package goruntime

import (
	"debug/buildinfo"
	"runtime/debug"
	"slices"
)

// DetectsRaces reports whether the program is a Go executable that was built with the race detector.
func DetectsRaces(program string) bool {
	info, err := buildinfo.ReadFile(program)
	return err == nil && HasRaceDetector(info)
}

// HasRaceDetector reports whether the build used -race.
func HasRaceDetector(info *debug.BuildInfo) bool {
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
