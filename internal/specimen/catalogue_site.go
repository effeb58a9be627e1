package specimen

import "github.com/kubechurn/kubechurn/internal/specimen/site"

// sites are the variants of package site, the correct ones first.
var sites = []struct {
	Entry
	habits site.Habits
}{
	{Entry{Name: "site", Kind: "Keeps a Job, a Pod and other children for a custom resource that needs a second one", File: Site}, site.Habits{}},
	{Entry{Name: "site-adopting", Kind: "Takes over an object of a child's name that has no controller", File: Site}, site.Habits{Adopts: true}},
	{Entry{Name: "site-reporting", Kind: "Reports a failed Job, and does not retry it", File: Site}, site.Habits{ReportsFailedJob: true}},
	{Entry{Name: "site-electing", Kind: "Works only while it holds a Lease", File: Site}, site.Habits{Elects: true}},
	{Entry{Name: "site-overwriting", Kind: "Removes the keys that others add to its ConfigMap", File: Site}, site.Habits{OverwritesData: true}},
	{Entry{Name: "site-generating", Kind: "Makes a child with a generated name, while it holds a Lease", File: Site}, site.Habits{GeneratesSecret: true, Elects: true}},
	{Entry{
		Name: "late-theme-ignored", Control: "site", Check: "not-served", Scenarios: []string{"inputs-in-any-order"}, File: Site,
		Kind: "An input that comes before the object that it needs is never looked at again",
	}, site.Habits{IgnoresLateTheme: true}},
	{Entry{
		Name: "finalizer-needs-theme", Control: "site", Check: "deletion-stuck", Scenarios: []string{"inputs-in-any-order"}, File: Site,
		Kind: "The clean-up needs an object that may have gone first",
	}, site.Habits{CleanUpNeedsTheme: true}},
	{Entry{
		Name: "held-while-theme-exists", Control: "site", Check: "deletion-stuck", Scenarios: []string{"inputs-in-any-order"}, File: Site,
		Kind: "A finalizer stays until the object that the input refers to is deleted",
	}, site.Habits{WaitsForThemeToGo: true}},
	{Entry{
		Name: "theme-never-let-go", Control: "site", Check: "deletion-stuck", Scenarios: []string{"inputs-in-any-order"}, File: Site,
		Kind: "An object that is held for its user is not let go when that has gone",
	}, site.Habits{ForgetsHeldTheme: true}},
	{Entry{
		Name: "prunes-by-label", Control: "site", Check: "foreign-harmed", Scenarios: []string{"stranger-with-our-labels"}, File: Site,
		Kind: "Pruning by label takes another controller's object",
	}, site.Habits{PrunesByLabel: true}},
	{Entry{
		Name: "cleans-up-by-name", Control: "site", Check: "foreign-harmed", Scenarios: []string{"name-owned-by-stranger"}, File: Site,
		Kind: "The clean-up deletes another controller's object of a child's name",
	}, site.Habits{CleansUpByName: true}},
	{Entry{
		Name: "deletes-namespace", Control: "site", Check: "foreign-harmed", Scenarios: []string{"inputs-in-any-order"}, File: Site,
		Kind: "The clean-up deletes the input's namespace",
	}, site.Habits{DeletesNamespace: true}},
	{Entry{
		Name: "clears-finalizers", Control: "site", Check: "foreign-harmed", Scenarios: []string{"stranger-edits-results"}, File: Site,
		Kind: "The clean-up takes others' finalizers off the input",
	}, site.Habits{ClearsFinalizers: true}},
	{Entry{
		Name: "fights-over-labels", Control: "site", Check: "write-loop", Scenarios: []string{"stranger-edits-results"}, File: Site,
		Kind: "Another's label is removed each time that it is put back",
	}, site.Habits{ReplacesLabels: true}},
	{Entry{
		Name: "recreates-edited-account", Control: "site", Check: "result-lost", Scenarios: []string{"stranger-edits-results"}, File: Site,
		Kind: "An account that was given pull secrets is deleted and made again",
	}, site.Habits{RecreatesEditedAccount: true}},
	{Entry{
		Name: "panics-on-existing", Control: "site-adopting", Check: "crash", Scenarios: []string{"name-taken"}, File: Site,
		Kind: "An empty ConfigMap that was there first makes it panic",
	}, site.Habits{Adopts: true, AssumesData: true}},
	{Entry{
		Name: "stays-in-conflict", Control: "site", Check: "not-served", Scenarios: []string{"name-taken"}, File: Site,
		Kind: "A name that was taken is never tried again",
	}, site.Habits{StaysInConflict: true}},
	{Entry{
		Name: "ready-despite-error", Control: "site", Check: "false-status", Scenarios: []string{"status-during-write-outage"}, File: Site,
		Kind: "Ready is reported although a child could not be written",
	}, site.Habits{ReadyDespiteError: true}},
	{Entry{
		Name: "generation-stays-behind", Control: "site", Check: "false-status", Scenarios: []string{"update-work"}, File: Site,
		Kind: "The status is written only when Ready changes, and keeps an old generation",
	}, site.Habits{WritesStatusOnlyAtFlip: true}},
	{Entry{
		Name: "old-error-stays", Control: "site", Check: "state-diverged", Scenarios: []string{"status-during-write-outage"}, File: Site,
		Kind: "A failed write sets a condition that nothing clears",
	}, site.Habits{StaysDegraded: true}},
	{Entry{
		Name: "evicted-pod-stays", Control: "site", Check: "not-served", Scenarios: []string{"pods-evicted"}, File: Site,
		Kind: "An evicted Pod is not replaced",
	}, site.Habits{KeepsFailedPod: true}},
	{Entry{
		Name: "gives-up-on-crash", Control: "site", Check: "not-served", Scenarios: []string{"pods-crash"}, File: Site,
		Kind: "A Pod in CrashLoopBackOff ends the work on its input for good",
	}, site.Habits{GivesUpOnCrash: true}},
	{Entry{
		Name: "panics-on-pending-pod", Control: "site", Check: "crash", Scenarios: []string{"pods-never-start"}, File: Site,
		Kind: "A container that waits for its image makes it panic",
	}, site.Habits{AssumesRunning: true}},
	{Entry{
		Name: "failed-job-stays", Control: "site", Check: "not-served", Scenarios: []string{"pods-crash"}, File: Site,
		Kind: "A failed Job is waited for, and not reported",
	}, site.Habits{KeepsFailedJob: true}},
	{Entry{
		Name: "job-failure-handled-once", Control: "site", Check: "not-served", Scenarios: []string{"pods-fail-during-write-outage"}, File: Site,
		Kind: "A failed Job counts as handled before its delete has succeeded",
	}, site.Habits{HandlesJobFailureOnce: true}},
	{Entry{
		Name: "duplicates-in-rollout", Control: "site-generating", Check: "state-diverged", Scenarios: []string{"rolling-update"}, File: Site,
		Kind: "The old and the new Pod each make a child with a generated name",
	}, site.Habits{GeneratesSecret: true}},
	{Entry{
		Name: "migration-marked-early", Control: "site", Check: "state-diverged", Scenarios: []string{"upgrade-write-errors"}, File: Site,
		Kind: "A migration whose write failed counts as done",
	}, site.Habits{MarksMigrationEarly: true}},
	{Entry{
		Name: "upgrade-recreates", Control: "site", Check: "result-lost", Scenarios: []string{"upgrade"}, File: Site,
		Kind: "A migration deletes a result and makes it again",
	}, site.Habits{MigratesByRecreating: true}},
	{Entry{
		Name: "needs-optional-crd", Control: "site", Check: "not-served", Scenarios: []string{"optional-crd"}, File: Site,
		Kind: "Nothing is served while an optional CRD is missing",
	}, site.Habits{WatchesMonitors: true}},
	{Entry{
		Name: "optional-crd-seen-once", Control: "site", Check: "not-served", Scenarios: []string{"optional-crd"}, File: Site,
		Kind: "An optional CRD is looked for only at start",
	}, site.Habits{LooksForMonitorsOnce: true}},
}
