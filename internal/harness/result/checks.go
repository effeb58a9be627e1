package result

// The IDs of the checks.
const (
	NotServed         = "not-served"
	BystanderBlocked  = "bystander-blocked"
	StaleOutput       = "stale-output"
	WatchLeak         = "watch-leak"
	DuplicateWatch    = "duplicate-watch"
	TrafficAfterLeave = "traffic-after-leave"
	GoroutineLeak     = "goroutine-leak"
	FDLeak            = "fd-leak"
	MetricLeak        = "metric-leak"
	HotLoop           = "hot-loop"
	DeletionStuck     = "deletion-stuck"
	Crash             = "crash"
	DataRace          = "data-race"
	StateDiverged     = "state-diverged"
	Expectation       = "expectation"
)

// CheckIDs lists every check.
func CheckIDs() []string {
	return []string{
		NotServed, BystanderBlocked, StaleOutput, WatchLeak, DuplicateWatch, TrafficAfterLeave, GoroutineLeak, FDLeak,
		MetricLeak, HotLoop, DeletionStuck, Crash, DataRace, StateDiverged, Expectation,
	}
}
