package specimen

// tenancyDefects are mistakes in following tenants and the API server.
func tenancyDefects() []variant {
	return []variant{
		{Entry{
			Name: "token-cached", Control: "admitting", Check: "not-served", Scenarios: []string{"token-rotation"}, File: Pod,
			Kind: "The mounted token is read only once",
		}, []part{cachesToken, perNamespace, admitting}},
		{Entry{
			Name: "informer-outlives-tenant", Control: "per-namespace", Check: "watch-leak", Scenarios: []string{"unlabel-relabel"},
			Kind: "Informers run on after their tenant has left",
		}, []part{perNamespace, informerOutlivesTenant}},
		{Entry{
			Name: "poll-outlives-tenant", Control: "polling", Check: "traffic-after-leave", Scenarios: []string{"quiet-after-leave"},
			Kind: "A poll loop runs on after its tenant has left",
		}, []part{perNamespace, pollOutlivesTenant}},
		{Entry{
			Name: "handler-left", Control: "cluster-wide", Check: "goroutine-leak", Scenarios: []string{"churn-unique-names"},
			Kind: "A former tenant's handlers stay on a shared informer",
		}, []part{clusterWide, handlerLeft}},
		{Entry{
			Name: "goroutine-per-cycle", Control: "per-namespace", Check: "goroutine-leak", Scenarios: []string{"churn-http2"},
			Kind: "Each membership leaves one goroutine",
		}, []part{perNamespace, goroutinePerCycle}},
		{Entry{
			Name: "descriptor-per-cycle", Control: "per-namespace", Check: "fd-leak", Scenarios: []string{"churn-http1"},
			Kind: "Each membership leaves one open file",
		}, []part{perNamespace, descriptorPerCycle}},
		{Entry{
			Name: "mid-sync-leak", Control: "per-namespace", Check: "goroutine-leak", Scenarios: []string{"leave-in-mid-sync"},
			Kind: "A leave before the caches fill skips the clean-up",
		}, []part{perNamespace, midSyncLeak}},
		{Entry{
			Name: "wedged-after-mid-sync", Control: "per-namespace", Check: "not-served", Scenarios: []string{"leave-in-mid-sync"},
			Kind: "A tenant that left before its caches filled is never listed again",
		}, []part{perNamespace, wedgedAfterMidSync}},
		{Entry{
			Name: "goroutine-per-failed-write", Control: "per-namespace", Check: "goroutine-leak", Scenarios: []string{"repeated-write-errors"},
			Kind: "Each failed write leaves one goroutine",
		}, []part{perNamespace, goroutinePerFailedWrite}},
		{Entry{
			Name: "descriptor-per-failed-write", Control: "per-namespace", Check: "fd-leak", Scenarios: []string{"repeated-write-errors"},
			Kind: "Each failed write leaves one open file",
		}, []part{perNamespace, descriptorPerFailedWrite}},
		{Entry{
			Name: "series-kept", Control: "per-namespace", Check: "metric-leak", Scenarios: []string{"churn-unique-names"},
			Kind: "A former tenant's metric series stays",
		}, []part{perNamespace, seriesKept}},
		{Entry{
			Name: "reconnect-multiplies", Control: "raw", Check: "duplicate-watch", Scenarios: []string{"watches-end"},
			Kind: "Each reconnect adds a watch",
		}, []part{raw(reconnectMultiplies)}},
		{Entry{
			Name: "stopped-informer-reused", Control: "per-namespace", Check: "not-served", Scenarios: []string{"unlabel-relabel"},
			Kind: "A returning tenant is given its stopped informers",
		}, []part{perNamespace, stoppedInformerReused}},
		{Entry{
			Name: "stopped-informer-after-delete", Control: "per-namespace", Check: "not-served", Scenarios: []string{"delete-recreate"},
			Kind: "A re-created namespace is given its predecessor's stopped informers",
		}, []part{perNamespace, stoppedInformerAfterDelete}},
		{Entry{
			Name: "name-for-identity", Control: "provisioning", Check: "not-served", Scenarios: []string{"recreate-during-gap"},
			Kind: "A namespace re-created unseen passes for the old one",
		}, []part{perNamespace, provisioning, nameForIdentity}},
		{Entry{
			Name: "route-survives", Control: "per-namespace", Check: "stale-output", Scenarios: []string{"unlabel-relabel"},
			Kind: "A former tenant's routes still answer",
		}, []part{perNamespace, routeSurvives}},
		{Entry{
			Name: "outsider-served", Control: "cluster-wide", Check: "stale-output", Scenarios: []string{"outsider-ignored"},
			Kind: "Work is done for a namespace that never joined",
		}, []part{outsiderServed}},
		{Entry{
			Name: "blocks-at-join", Control: "per-namespace", Check: "bystander-blocked", Scenarios: []string{"bystander-hanging"},
			Kind: "A tenant that cannot sync holds up later joins",
		}, []part{perNamespace, blocksAtJoin}},
		{Entry{
			Name: "blocks-at-start", Control: "per-namespace", Check: "bystander-blocked", Scenarios: []string{"bystander-forbidden"},
			Kind: "After a restart, a tenant that cannot sync holds up all",
		}, []part{perNamespace, blocksAtStart}},
		{Entry{
			Name: "exits-at-start", Control: "per-namespace", Check: "crash", Scenarios: []string{"bystander-forbidden"},
			Kind: "After a restart, a tenant that cannot sync ends the process",
		}, []part{perNamespace, exitsAtStart}},
		{Entry{
			Name: "slow-list-restarts", Control: "per-namespace", Check: "not-served", Scenarios: []string{"slow-lists"},
			Kind: "Informers are restarted before a slow list can finish",
		}, []part{perNamespace, slowListRestarts}},
		{Entry{
			Name: "slow-list-leaks", Control: "per-namespace", Check: "not-served", Scenarios: []string{"slow-lists"},
			Kind: "Informers are abandoned when a list is slow",
		}, []part{perNamespace, slowListLeaks}},
		{Entry{
			Name: "read-not-retried", Control: "raw", Check: "not-served", Scenarios: []string{"readd-during-outage"},
			Kind: "A failed list is not tried again",
		}, []part{raw(readNotRetried)}},
		{Entry{
			Name: "write-not-retried", Control: "per-namespace", Check: "not-served", Scenarios: []string{"write-outage", "update-during-outage"},
			Kind: "A failed write is not tried again",
		}, []part{perNamespace, writeNotRetried}},
		{Entry{
			Name: "ended-watch-not-resumed", Control: "raw", Check: "not-served", Scenarios: []string{"watches-end"},
			Kind: "A watch that ends cleanly is not reopened",
		}, []part{raw(endedWatchNotResumed)}},
		{Entry{
			Name: "expired-watch-not-resumed", Control: "raw", Check: "not-served", Scenarios: []string{"watches-expire"},
			Kind: "A watch that gets 410 is not reopened",
		}, []part{raw(expiredWatchNotResumed)}},
		{Entry{
			Name: "black-hole-unnoticed", Control: "raw-http1", Check: "not-served", Scenarios: []string{"black-hole"}, Slow: true,
			Kind: "A silent watch is trusted for ever",
		}, []part{withoutPings, raw(blackHoleUnnoticed)}},
		{Entry{
			Name: "tombstone-ignored", Control: "per-namespace", Check: "watch-leak", Scenarios: []string{"leave-during-gap"},
			Kind: "A leave that only a relist reveals is dropped",
		}, []part{perNamespace, tombstoneIgnored}},
		{Entry{
			Name: "tombstone-ignored-cluster-wide", Control: "late-inputs", Check: "stale-output", Scenarios: []string{"leave-during-gap"},
			Kind: "The same where no watch shows it, and work only once the inputs' informer is back",
		}, []part{lateInputs, clusterWide, tombstoneIgnored}},
		{Entry{
			Name: "tombstone-panics", Control: "per-namespace", Check: "crash", Scenarios: []string{"delete-during-gap"},
			Kind: "A leave that only a relist reveals causes a panic",
		}, []part{perNamespace, tombstonePanics}},
		{Entry{
			Name: "unsynchronised-map", Control: "per-namespace", Check: "data-race", Scenarios: []string{"concurrent-churn"},
			Kind: "Requests read a map that churn writes, with no lock",
		}, []part{perNamespace, unsynchronisedMap}},
		{Entry{
			Name: "finalizer-stranded-by-leave", Control: "finalizing", Check: "deletion-stuck", Scenarios: []string{"leave-then-delete"},
			Kind: "Finalizers stay in a namespace that has left",
		}, []part{perNamespace, finalizerStrandedByLeave}},
		{Entry{
			Name: "finalizer-stranded-by-delete", Control: "finalizing", Check: "deletion-stuck", Scenarios: []string{"delete-recreate"},
			Kind: "Finalizers stay in a terminating namespace",
		}, []part{perNamespace, finalizerStrandedByDelete}},
		{Entry{
			Name: "goroutine-per-refused-watch", Control: "raw", Check: "goroutine-leak", Scenarios: []string{"repeated-watch-refusals", "repeated-list-refusals"},
			Kind: "Each refused list or watch leaves one goroutine",
		}, []part{raw(goroutinePerRefusal)}},
		{Entry{
			Name: "hot-loop-forbidden-read", Control: "raw", Check: "hot-loop", Scenarios: []string{"forbidden-reads"},
			Kind: "A read that gets 403 is repeated without a pause",
		}, []part{raw(hotLoopOnForbiddenRead)}},
		{Entry{
			Name: "hot-loop-forbidden-write", Control: "per-namespace", Check: "hot-loop", Scenarios: []string{"forbidden-writes"},
			Kind: "A write that gets 403 is repeated without a pause",
		}, []part{perNamespace, hotLoopOnForbiddenWrite}},
		{Entry{
			Name: "hot-loop-terminating", Control: "farewell", Check: "hot-loop", Scenarios: []string{"slow-termination"},
			Kind: "A write to a terminating namespace is repeated without a pause",
		}, []part{perNamespace, hotLoopInTerminating}},
		{Entry{
			Name: "duplicate-after-lost-response", Control: "accounts", Check: "state-diverged", Scenarios: []string{"lost-response"},
			Kind: "Retrying a create whose reply was lost makes a second object",
		}, []part{perNamespace, duplicateAfterLostResponse}},
		{Entry{
			Name: "half-done", Control: "marking", Check: "not-served", Otherwise: "state-diverged", Scenarios: []string{"kill-after-write"},
			Kind: "Work interrupted between two writes is never finished",
		}, []part{perNamespace, marking, halfDone}},
		{Entry{
			Name: "leak-when-forbidden", Control: "optional-read", Check: "goroutine-leak", Scenarios: []string{"churn-unique-names"}, File: Restricted,
			Kind: "A goroutine is left each time that RBAC refuses a read",
		}, []part{perNamespace, leakWhenForbidden}},
		{Entry{
			Name: "goroutine-per-cycle-bare", Control: "bare", Check: "goroutine-leak", Scenarios: []string{"churn-unique-names"}, File: Bare,
			Kind: "Each membership leaves one goroutine, and there is no pprof",
		}, []part{perNamespace, goroutinePerCycle}},
		{Entry{
			Name: "heap-per-cycle", Control: "filling", Check: "memory-leak", Scenarios: []string{"churn-unique-names"},
			Kind: "Each membership leaves 32 KiB on the heap",
		}, []part{perNamespace, heapPerCycle}},
		{Entry{
			Name: "heap-beside-series", Control: "filling", Check: "memory-leak", Scenarios: []string{"churn-unique-names"},
			Kind: "A memory leak beside a metric leak",
		}, []part{perNamespace, seriesKept, heapPerCycle}},
		{Entry{
			Name: "memory-per-cycle", Control: "filling-script", Check: "memory-leak", Scenarios: []string{"churn-unique-names"}, File: Script,
			Kind: "Each membership leaves 1 MiB",
		}, nil},
		{Entry{
			Name: "thread-per-failed-watch", Control: "script", Check: "thread-leak", Scenarios: []string{"repeated-watch-errors"}, File: Script,
			Kind: "Each failed watch leaves one thread",
		}, nil},
		{Entry{
			Name: "copied-once", Control: "copying", Check: "not-served", Scenarios: []string{"delete-recreate"}, File: Copying,
			Kind: "A re-created namespace is taken to have its copies already",
		}, []part{copying(copiedOnce)}},
		{Entry{
			Name: "older-copies-kept", Control: "copying", Check: "stale-output", Scenarios: []string{"leave-beside-member"}, File: Copying,
			Kind: "A leave removes only one of the copies",
		}, []part{copying(olderCopiesKept)}},
		{Entry{
			Name: "expired-socket-not-resumed", Control: "websocket", Check: "not-served", Scenarios: []string{"watches-expire"},
			Kind: "A WebSocket watch that gets 410 is not reopened",
		}, []part{raw(overWebSocket, expiredWatchNotResumed)}},
	}
}
