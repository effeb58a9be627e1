package specimen

func defectiveVariants() []variant {
	return []variant{
		{Entry{
			Name: "informer-outlives-tenant", Twin: "per-namespace", Checks: []string{"watch-leak"},
			Kind: "Informers run on after their tenant has left",
		}, []part{perNamespace, informerOutlivesTenant}},
		{Entry{
			Name: "poll-outlives-tenant", Twin: "polling", Checks: []string{"traffic-after-leave"},
			Kind: "A poll loop runs on after its tenant has left",
		}, []part{perNamespace, pollOutlivesTenant}},
		{Entry{
			Name: "handler-left", Twin: "cluster-wide", Checks: []string{"goroutine-leak"},
			Kind: "A former tenant's handlers stay on a shared informer",
		}, []part{clusterWide, handlerLeft}},
		{Entry{
			Name: "goroutine-per-cycle", Twin: "per-namespace", Checks: []string{"goroutine-leak"},
			Kind: "Each membership leaves one goroutine",
		}, []part{perNamespace, goroutinePerCycle}},
		{Entry{
			Name: "descriptor-per-cycle", Twin: "per-namespace", Checks: []string{"fd-leak"},
			Kind: "Each membership leaves one open file",
		}, []part{perNamespace, descriptorPerCycle}},
		{Entry{
			Name: "mid-sync-leak", Twin: "per-namespace", Checks: []string{"goroutine-leak"},
			Kind: "A leave before the caches fill skips the clean-up",
		}, []part{perNamespace, midSyncLeak}},
		{Entry{
			Name: "wedged-after-mid-sync", Twin: "per-namespace", Checks: []string{"not-served"},
			Kind: "A tenant that left before its caches filled is never listed again",
		}, []part{perNamespace, wedgedAfterMidSync}},
		{Entry{
			Name: "goroutine-per-failed-write", Twin: "per-namespace", Checks: []string{"goroutine-leak"},
			Kind: "Each failed write leaves one goroutine",
		}, []part{perNamespace, goroutinePerFailedWrite}},
		{Entry{
			Name: "descriptor-per-failed-write", Twin: "per-namespace", Checks: []string{"fd-leak"},
			Kind: "Each failed write leaves one open file",
		}, []part{perNamespace, descriptorPerFailedWrite}},
		{Entry{
			Name: "series-kept", Twin: "per-namespace", Checks: []string{"metric-leak"},
			Kind: "A former tenant's metric series stays",
		}, []part{perNamespace, seriesKept}},
		{Entry{
			Name: "reconnect-multiplies", Twin: "raw", Checks: []string{"duplicate-watch"},
			Kind: "Each reconnect adds a watch",
		}, []part{raw(reconnectMultiplies)}},
		{Entry{
			Name: "stopped-informer-reused", Twin: "per-namespace", Checks: []string{"not-served"},
			Kind: "A returning tenant is given its stopped informers",
		}, []part{perNamespace, stoppedInformerReused}},
		{Entry{
			Name: "stopped-informer-after-delete", Twin: "per-namespace", Checks: []string{"not-served"},
			Kind: "A re-created namespace is given its predecessor's stopped informers",
		}, []part{perNamespace, stoppedInformerAfterDelete}},
		{Entry{
			Name: "name-for-identity", Twin: "provisioning", Checks: []string{"not-served"},
			Kind: "A namespace re-created unseen passes for the old one",
		}, []part{perNamespace, provisioning, nameForIdentity}},
		{Entry{
			Name: "route-survives", Twin: "per-namespace", Checks: []string{"stale-output"},
			Kind: "A former tenant's routes still answer",
		}, []part{perNamespace, routeSurvives}},
		{Entry{
			Name: "outsider-served", Twin: "cluster-wide", Checks: []string{"stale-output"},
			Kind: "Work is done for a namespace that never joined",
		}, []part{outsiderServed}},
		{Entry{
			Name: "blocks-at-join", Twin: "per-namespace", Checks: []string{"bystander-blocked"},
			Kind: "A tenant that cannot sync holds up later joins",
		}, []part{perNamespace, blocksAtJoin}},
		{Entry{
			Name: "blocks-at-start", Twin: "per-namespace", Checks: []string{"bystander-blocked"},
			Kind: "After a restart, a tenant that cannot sync holds up all",
		}, []part{perNamespace, blocksAtStart}},
		{Entry{
			Name: "exits-at-start", Twin: "per-namespace", Checks: []string{"crash"},
			Kind: "After a restart, a tenant that cannot sync ends the process",
		}, []part{perNamespace, exitsAtStart}},
		{Entry{
			Name: "slow-list-restarts", Twin: "per-namespace", Checks: []string{"not-served"},
			Kind: "Informers are restarted before a slow list can finish",
		}, []part{perNamespace, slowListRestarts}},
		{Entry{
			Name: "slow-list-leaks", Twin: "per-namespace", Checks: []string{"goroutine-leak", "not-served"},
			Kind: "Informers are abandoned when a list is slow",
		}, []part{perNamespace, slowListLeaks}},
		{Entry{
			Name: "read-not-retried", Twin: "raw", Checks: []string{"not-served"},
			Kind: "A failed list is not tried again",
		}, []part{raw(readNotRetried)}},
		{Entry{
			Name: "write-not-retried", Twin: "per-namespace", Checks: []string{"not-served"},
			Kind: "A failed write is not tried again",
		}, []part{perNamespace, writeNotRetried}},
		{Entry{
			Name: "ended-watch-not-resumed", Twin: "raw", Checks: []string{"not-served"},
			Kind: "A watch that ends cleanly is not reopened",
		}, []part{raw(endedWatchNotResumed)}},
		{Entry{
			Name: "expired-watch-not-resumed", Twin: "raw", Checks: []string{"not-served"},
			Kind: "A watch that gets 410 is not reopened",
		}, []part{raw(expiredWatchNotResumed)}},
		{Entry{
			Name: "black-hole-unnoticed", Twin: "raw-http1", Checks: []string{"not-served"}, Slow: true,
			Kind: "A silent watch is trusted for ever",
		}, []part{withoutPings, raw(blackHoleUnnoticed)}},
		{Entry{
			Name: "tombstone-ignored", Twin: "per-namespace", Checks: []string{"stale-output", "watch-leak"},
			Kind: "A leave that only a relist reveals is dropped",
		}, []part{perNamespace, tombstoneIgnored}},
		{Entry{
			Name: "tombstone-ignored-cluster-wide", Twin: "late-inputs", Checks: []string{"stale-output"},
			Kind: "The same where no watch shows it, and work only once the inputs' informer is back",
		}, []part{lateInputs, clusterWide, tombstoneIgnored}},
		{Entry{
			Name: "tombstone-panics", Twin: "per-namespace", Checks: []string{"crash"},
			Kind: "A leave that only a relist reveals causes a panic",
		}, []part{perNamespace, tombstonePanics}},
		{Entry{
			Name: "unsynchronised-map", Twin: "per-namespace", Checks: []string{"data-race", "crash"},
			Kind: "Requests read a map that churn writes, with no lock",
		}, []part{perNamespace, unsynchronisedMap}},
		{Entry{
			Name: "finalizer-stranded-by-leave", Twin: "finalizing", Checks: []string{"deletion-stuck"},
			Kind: "Finalizers stay in a namespace that has left",
		}, []part{perNamespace, finalizerStrandedByLeave}},
		{Entry{
			Name: "finalizer-stranded-by-delete", Twin: "finalizing", Checks: []string{"deletion-stuck"},
			Kind: "Finalizers stay in a terminating namespace",
		}, []part{perNamespace, finalizerStrandedByDelete}},
		{Entry{
			Name: "hot-loop-forbidden-read", Twin: "raw", Checks: []string{"hot-loop"},
			Kind: "A read that gets 403 is repeated without a pause",
		}, []part{raw(hotLoopOnForbiddenRead)}},
		{Entry{
			Name: "hot-loop-forbidden-write", Twin: "per-namespace", Checks: []string{"hot-loop"},
			Kind: "A write that gets 403 is repeated without a pause",
		}, []part{perNamespace, hotLoopOnForbiddenWrite}},
		{Entry{
			Name: "hot-loop-terminating", Twin: "farewell", Checks: []string{"hot-loop"},
			Kind: "A write to a terminating namespace is repeated without a pause",
		}, []part{perNamespace, hotLoopInTerminating}},
		{Entry{
			Name: "duplicate-after-lost-response", Twin: "accounts", Checks: []string{"state-diverged"},
			Kind: "Retrying a create whose reply was lost makes a second object",
		}, []part{perNamespace, duplicateAfterLostResponse}},
		{Entry{
			Name: "half-done", Twin: "marking", Checks: []string{"not-served", "state-diverged"},
			Kind: "Work interrupted between two writes is never finished",
		}, []part{perNamespace, marking, halfDone}},
		{Entry{
			Name: "leak-when-forbidden", Twin: "optional-read", Checks: []string{"goroutine-leak"}, File: Restricted,
			Kind: "A goroutine is left each time that RBAC refuses a read",
		}, []part{perNamespace, leakWhenForbidden}},
		{Entry{
			Name: "goroutine-per-cycle-bare", Twin: "bare", Checks: []string{"goroutine-leak"}, File: Bare,
			Kind: "Each membership leaves one goroutine, and there is no pprof",
		}, []part{perNamespace, goroutinePerCycle}},
		{Entry{
			Name: "heap-per-cycle", Twin: "filling", Checks: []string{"memory-leak"},
			Kind: "Each membership leaves 32 KiB on the heap",
		}, []part{perNamespace, heapPerCycle}},
		{Entry{
			Name: "memory-per-cycle", Twin: "filling-script", Checks: []string{"memory-leak"}, File: Script,
			Kind: "Each membership leaves 1 MiB",
		}, nil},
		{Entry{
			Name: "thread-per-failed-watch", Twin: "script", Checks: []string{"thread-leak"}, File: Script,
			Kind: "Each failed watch leaves one thread",
		}, nil},
		{Entry{
			Name: "copied-once", Twin: "copying", Checks: []string{"not-served"}, File: Copying,
			Kind: "A re-created namespace is taken to have its copies already",
		}, []part{copying(copiedOnce)}},
		{Entry{
			Name: "older-copies-kept", Twin: "copying", Checks: []string{"stale-output"}, File: Copying,
			Kind: "A leave removes only one of the copies",
		}, []part{copying(olderCopiesKept)}},
		{Entry{
			Name: "expired-socket-not-resumed", Twin: "websocket", Checks: []string{"not-served"},
			Kind: "A WebSocket watch that gets 410 is not reopened",
		}, []part{raw(overWebSocket, expiredWatchNotResumed)}},
	}
}
