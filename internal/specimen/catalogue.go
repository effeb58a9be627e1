package specimen

import (
	"fmt"
	"slices"
)

// Entry describes one specimen.
type Entry struct {
	// Name is the value of --variant.
	Name string
	// Kind says what the specimen does, or does wrong.
	Kind string
	// Twin names the correct specimen that differs only in this defect. It is empty for a correct one.
	Twin string
	// Checks are the IDs of the checks of which any is the right verdict.
	Checks []string
	// Slow means that only a scenario outside the default suite exposes the defect.
	Slow bool
	// Restricted means that the specimen is meant for the restricted subject file.
	Restricted bool
}

// Catalogue lists every specimen, the correct ones first. Those whose Checks include crash or data-race take their
// process down with them, so run them with Main.
func Catalogue() []Entry {
	var entries []Entry
	for _, v := range variants() {
		entries = append(entries, v.Entry)
	}
	return entries
}

type variant struct {
	Entry
	parts []part
}

func variants() []variant { return slices.Concat(correctVariants(), defectiveVariants()) }

func partsOf(name string) ([]part, error) {
	var names []string
	for _, v := range variants() {
		if v.Name == name {
			return v.parts, nil
		}
		names = append(names, v.Name)
	}
	return nil, fmt.Errorf("unknown variant %q; there are %v", name, names)
}

func correctVariants() []variant {
	return []variant{
		{Entry{Name: "per-namespace", Kind: "An informer factory per tenant"}, []part{perNamespace}},
		{Entry{Name: "cluster-wide", Kind: "Shared informers with a handler per tenant"}, []part{clusterWide}},
		{Entry{Name: "raw", Kind: "List-and-watch loops over JSON, without informers"}, []part{raw()}},
		{Entry{Name: "raw-http1", Kind: "The same over HTTP/1.1, with a deadline on each watch"}, []part{withoutPings, raw()}},
		{Entry{Name: "harmless", Kind: "Everything that resembles a defect and is none"}, []part{perNamespace, harmless}},
		{Entry{Name: "polling", Kind: "Polls each tenant while it is a member"}, []part{perNamespace, polling}},
		{Entry{Name: "provisioning", Kind: "Sets each new namespace up once"}, []part{perNamespace, provisioning}},
		{Entry{Name: "finalizing", Kind: "Removes its finalizers on deletion and after a leave"}, []part{perNamespace, finalizing}},
		{Entry{Name: "farewell", Kind: "Has one write refused in a terminating namespace"}, []part{perNamespace, farewell}},
		{Entry{Name: "accounts", Kind: "Makes a second object per input, under a fixed name"}, []part{perNamespace, accounts}},
		{Entry{Name: "marking", Kind: "Marks an input, then writes its echo"}, []part{perNamespace, marking}},
		{Entry{Name: "late-inputs", Kind: "Shared informers, of which the inputs' is slow to come back"}, []part{lateInputs, clusterWide}},
		{Entry{Name: "optional-read", Kind: "Does without a permission that it lacks", Restricted: true}, []part{perNamespace, optionalRead}},
	}
}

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
			Name: "leak-when-forbidden", Twin: "optional-read", Checks: []string{"goroutine-leak"}, Restricted: true,
			Kind: "A goroutine is left each time that RBAC refuses a read",
		}, []part{perNamespace, leakWhenForbidden}},
	}
}
