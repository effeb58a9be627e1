package harness

// The verdicts of a [Result].
const (
	Passed       = "pass"
	Failed       = "fail"
	Inconclusive = "inconclusive"
	Skipped      = "skipped"
)

// The checks, for [Violate] and [Violation].
const (
	BystanderBlocked  = "bystander-blocked"
	Crash             = "crash"
	DataRace          = "data-race"
	DeletionStuck     = "deletion-stuck"
	DuplicateWatch    = "duplicate-watch"
	Expectation       = "expectation"
	FDLeak            = "fd-leak"
	FalseStatus       = "false-status"
	ForeignHarmed     = "foreign-harmed"
	GoroutineLeak     = "goroutine-leak"
	HotLoop           = "hot-loop"
	MemoryLeak        = "memory-leak"
	MetricLeak        = "metric-leak"
	NeedlessWrite     = "needless-write"
	NotServed         = "not-served"
	ObjectLeak        = "object-leak"
	ResultLost        = "result-lost"
	StaleOutput       = "stale-output"
	StateDiverged     = "state-diverged"
	ThreadLeak        = "thread-leak"
	TrafficAfterLeave = "traffic-after-leave"
	TwoLeaders        = "two-leaders"
	WatchLeak         = "watch-leak"
	WriteLoop         = "write-loop"
)
