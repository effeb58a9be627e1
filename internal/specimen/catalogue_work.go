package specimen

// workDefects are mistakes in the life of work and its results.
func workDefects() []variant {
	return []variant{
		{Entry{
			Name: "never-cleans-up", Control: "cleaning", Check: "stale-output", Scenarios: []string{"unlabel-relabel", "leave-while-down"}, File: Cleaning,
			Kind: "Results are never cleaned up",
		}, []part{cleaning(neverCleansUp)}},
		{Entry{
			Name: "missed-while-down", Control: "cleaning", Check: "stale-output", Scenarios: []string{"leave-while-down", "withdraw-while-down"}, File: Cleaning,
			Kind: "What went while the process was down is never cleaned up",
		}, []part{cleaning(missedWhileDown)}},
		{Entry{
			Name: "failed-cleanup-done", Control: "cleaning", Check: "stale-output", Scenarios: []string{"leave-during-write-outage", "withdraw-during-outage"}, File: Cleaning,
			Kind: "A failed delete counts as done",
		}, []part{cleaning(failedCleanUpDone)}},
		{Entry{
			Name: "failed-revoke-done", Control: "granting-probed", Check: "stale-output", Scenarios: []string{"delete-during-write-outage"}, File: Granting,
			Kind: "A failed delete of a cluster-scoped object counts as done",
		}, []part{perNamespace, granting(failedRevokeDone)}},
		{Entry{
			Name: "failed-revoke-unprobed", Control: "granting", Check: "object-leak", Scenarios: []string{"churn-with-write-errors"},
			Kind: "The same where no probe names the object",
		}, []part{perNamespace, granting(failedRevokeDone)}},
		{Entry{
			Name: "grant-outlives-namespace", Control: "granting", Check: "object-leak", Scenarios: []string{"churn-unique-names"},
			Kind: "An object outside the namespace outlives it",
		}, []part{perNamespace, granting(grantOutlivesNamespace)}},
		{Entry{
			Name: "grant-outlives-downtime", Control: "granting", Check: "object-leak", Scenarios: []string{"delete-while-down"},
			Kind: "It does so if the namespace went while the process was down",
		}, []part{perNamespace, granting(grantOutlivesDowntime)}},
		{Entry{
			Name: "update-filtered", Control: "selective", Check: "not-served", Scenarios: []string{"update-work", "update-during-gap"},
			Kind: "A change to an input is filtered out",
		}, []part{perNamespace, updateFiltered}},
		{Entry{
			Name: "update-missed-while-down", Control: "per-namespace", Check: "not-served", Scenarios: []string{"update-while-down", "damage-while-down"},
			Kind: "A result that is there at start is taken for up to date",
		}, []part{perNamespace, trustsEchoesAtStart}},
		{Entry{
			Name: "update-dropped", Control: "per-namespace", Check: "not-served", Scenarios: []string{"update-during-outage"},
			Kind: "One change is dropped after five retries",
		}, []part{perNamespace, dropsAfterRetries}},
		{Entry{
			Name: "delete-not-restored", Control: "per-namespace", Check: "not-served", Scenarios: []string{"damage-result"},
			Kind: "A deleted result is not restored",
		}, []part{perNamespace, notRepairing}},
		{Entry{
			Name: "edit-not-restored", Control: "per-namespace", Check: "not-served", Scenarios: []string{"damage-result", "damage-during-gap"},
			Kind: "An edited result is not restored",
		}, []part{perNamespace, editNotRestored}},
		{Entry{
			Name: "one-name-one-entry", Control: "per-namespace", Check: "not-served", Scenarios: []string{"same-name"},
			Kind: "One name in two tenants is one entry",
		}, []part{perNamespace, oneNameOneEntry}},
		{Entry{
			Name: "namesakes-removed", Control: "cleaning", Check: "result-lost", Scenarios: []string{"same-name", "same-name-after-leave"}, File: Cleaning,
			Kind: "Removing a result takes its namesake in another tenant",
		}, []part{cleaning(namesakesRemoved)}},
		{Entry{
			Name: "conflict-dropped", Control: "selective", Check: "not-served", Scenarios: []string{"update-conflict", "create-conflict"},
			Kind: "A conflict is dropped, and the event that follows it filtered out",
		}, []part{perNamespace, selective, conflictDropped}},
		{Entry{
			Name: "patch-conflict-dropped", Control: "marking", Check: "not-served", Scenarios: []string{"work-conflict"},
			Kind: "The same for a patch of the input",
		}, []part{perNamespace, marking, selective, conflictDropped}},
		{Entry{
			Name: "stamps-every-sync", Control: "heartbeat", Check: "write-loop", Scenarios: []string{"idle-member"},
			Kind: "Its own write triggers the next",
		}, []part{perNamespace, stampsEverySync}},
		{Entry{
			Name: "failed-list-empty", Control: "raw", Check: "result-lost", Scenarios: []string{"relist-during-outage"},
			Kind: "A failed relist is taken for an empty one",
		}, []part{raw(failedListEmpty)}},
		{Entry{
			Name: "sweeps-before-sync", Control: "cleaning", Check: "result-lost", Scenarios: []string{"restart-during-outage"}, File: Cleaning,
			Kind: "A list that fails at start is taken for an empty one",
		}, []part{cleaning(sweepsBeforeSync)}},
		{Entry{
			Name: "cleans-up-on-exit", Control: "cleaning", Check: "result-lost", Scenarios: []string{"graceful-restart"}, File: Cleaning,
			Kind: "SIGTERM is taken for the end of every tenant",
		}, []part{cleaning(cleansUpOnExit)}},
		{Entry{
			Name: "first-page-only", Control: "paging", Check: "not-served", Scenarios: []string{"short-pages"},
			Kind: "Only the first page of a list is read",
		}, []part{raw(firstPageOnly)}},
		{Entry{
			Name: "deposed-goes-on", Control: "electing", Check: "two-leaders", Scenarios: []string{"lease-to-rival"},
			Kind: "A leader that has lost its Lease goes on writing",
		}, []part{perNamespace, deposedGoesOn}},
		{Entry{
			Name: "deposed-beside-replica", Control: "electing-pair", Check: "two-leaders", Scenarios: []string{"lease-to-replica"}, File: Replicated,
			Kind: "The same beside the replica that has taken over",
		}, []part{perNamespace, deposedGoesOn}},
		{Entry{
			Name: "deletes-by-name", Control: "cleaning", Check: "result-lost", Scenarios: []string{"old-view-after-leave", "old-view-after-withdraw", "old-view-after-delete"}, File: Cleaning,
			Kind: "An old view destroys the successor's objects",
		}, []part{cleaning(deletesByName)}},
		{Entry{
			Name: "terminating-stops-loop", Control: "looping", Check: "bystander-blocked", Scenarios: []string{"bystander-terminating"}, File: Copying,
			Kind: "One Terminating tenant stops the loop over the rest",
		}, []part{copying(terminatingStopsLoop)}},
		{Entry{
			Name: "first-error-stops-loop", Control: "looping", Check: "bystander-blocked", Scenarios: []string{"bystanders-among-forbidden"}, File: Copying,
			Kind: "The first failing tenant stops the loop, in a map's order",
		}, []part{copying(firstErrorStopsLoop)}},
		{Entry{
			Name: "first-error-delays-others", Control: "looping-briskly", Check: "bystander-blocked", Scenarios: []string{"bystanders-among-forbidden"}, File: Copying,
			Kind: "A bystander is served, but only after many passes that a failing tenant has stopped",
		}, []part{copying(firstErrorStopsLoop, briskly)}},
		{Entry{
			Name: "late-answer-readds", Control: "per-namespace", Check: "watch-leak", Scenarios: []string{"late-list-after-leave"},
			Kind: "A late answer brings a departed tenant back",
		}, []part{perNamespace, lateAnswerReadds}},
		{Entry{
			Name: "staged-work-lost", Control: "raw", Check: "not-served", Scenarios: []string{"staged-work-outage"},
			Kind: "Work from before the join is lost if the first lists fail",
		}, []part{raw(stagedWorkLost)}},
		{Entry{
			Name: "leave-then-delete-leaks", Control: "per-namespace", Check: "goroutine-leak", Scenarios: []string{"offboard-delete-churn"},
			Kind: "Leaving and then deleting leaks, though neither alone does",
		}, []part{perNamespace, leaveThenDeleteLeaks}},
		{Entry{
			Name: "leak-behind-another-write", Control: "accounts", Check: "goroutine-leak", Scenarios: []string{"repeated-write-errors"},
			Kind: "Only the second of two kinds of write leaks when it fails",
		}, []part{perNamespace, goroutinePerFailedWrite, accounts}},
		{Entry{
			Name: "former-tenant-gets-copies", Control: "cleaning", Check: "stale-output", Scenarios: []string{"leave-beside-member"}, File: Cleaning,
			Kind: "A former tenant gets copies of other tenants' work",
		}, []part{cleaning(formerTenantGetsCopies)}},
		{Entry{
			Name: "charges-twice", Control: "marking", Check: "state-diverged", Scenarios: []string{"lost-response"},
			Kind: "Retrying an update whose reply was lost changes a field twice",
		}, []part{perNamespace, chargesTwice}},
		{Entry{
			Name: "remakes-account", Control: "accounts", Check: "state-diverged", Scenarios: []string{"lost-response"},
			Kind: "A retry deletes and creates an object that is in use",
		}, []part{perNamespace, remakesAccount}},
		{Entry{
			Name: "webhook-keeps-content", Control: "admitting", Check: "deletion-stuck", Scenarios: []string{"delete-recreate"}, File: Pod,
			Kind: "A webhook refuses the deletion of a Terminating namespace's content",
		}, []part{perNamespace, admitting, keepsContent}},
		{Entry{
			Name: "webhook-keeps-namespace", Control: "guarding", Check: "deletion-stuck", Scenarios: []string{"delete-recreate"}, File: Pod,
			Kind: "A webhook refuses the deletion of a tenant, even of an empty one",
		}, []part{perNamespace, admitting, keepsNamespace}},
		{Entry{
			Name: "webhook-keeps-inputs", Control: "guarding", Check: "deletion-stuck", Scenarios: []string{"delete-recreate"}, File: Pod,
			Kind: "A webhook wants a namespace emptied first, and refuses that too",
		}, []part{perNamespace, admitting, guarding, keepsInputs}},
	}
}
