package specimen

import "github.com/kubechurn/kubechurn/internal/specimen/app"

// apps are the variants of package app, the correct ones first.
var apps = []struct {
	Entry
	habits app.Habits
}{
	{Entry{Name: "app", Kind: "Carries out each change of a custom resource", File: App}, app.Habits{}},
	{Entry{Name: "app-refusing", Kind: "Refuses to shrink", File: Refusing}, app.Habits{RefusesToShrink: true}},
	{Entry{Name: "app-keeping", Kind: "Keeps its claims after a scale-down", File: App}, app.Habits{KeepsClaims: true}},
	{Entry{Name: "app-heartbeat", Kind: "Writes the time to a result every 3 s", File: App}, app.Habits{BeatsHeart: true}},
	{Entry{
		Name: "old-key-stays", Control: "app", Check: "state-diverged", Scenarios: []string{"change-work"}, File: App,
		Kind: "A key that a change removes stays in the result",
	}, app.Habits{SettingsOnlyGrow: true}},
	{Entry{
		Name: "resize-half-done", Control: "app", Check: "state-diverged", Scenarios: []string{"kill-during-change"}, File: App,
		Kind: "A resize that is interrupted after its first write is never finished",
	}, app.Habits{ResizesOnlyAtChange: true}},
	{Entry{
		Name: "resize-missed-while-down", Control: "app", Check: "state-diverged", Scenarios: []string{"changes-while-down"}, File: App,
		Kind: "A size that changed while the process was down is not carried out",
	}, app.Habits{GrowsOnlyByEvent: true}},
	{Entry{
		Name: "shrinks-on-old-view", Control: "app", Check: "state-diverged", Scenarios: []string{"old-view-after-change"}, File: App,
		Kind: "An old size, beside fresh claims, deletes those",
	}, app.Habits{TrustsCachedSize: true}},
	{Entry{
		Name: "third-secret-skipped", Control: "app", Check: "state-diverged", Scenarios: []string{"kill-after-write"}, File: App,
		Kind: "A kill between the second and the third write of one kind leaves the third out",
	}, app.Habits{PairsSecrets: true}},
	{Entry{
		Name: "dropped-under-lag", Control: "app", Check: "not-served", Scenarios: []string{"lagging-cache"}, File: App,
		Kind: "An input is dropped if the cache of namespaces is behind",
	}, app.Habits{DropsUnknownNamespace: true}},
	{Entry{
		Name: "failed-read-loses-update", Control: "app", Check: "not-served", Scenarios: []string{"update-during-read-outage"}, File: App,
		Kind: "One failed read loses an update for good",
	}, app.Habits{DropsFailedRead: true}},
	{Entry{
		Name: "goroutine-per-failed-read", Control: "app", Check: "goroutine-leak", Scenarios: []string{"repeated-read-errors"}, File: App,
		Kind: "Each failed list leaves one goroutine",
	}, app.Habits{LeaksAtFailedRead: true}},
	{Entry{
		Name: "empty-field-panics", Control: "app", Check: "crash", Scenarios: []string{"unusual-inputs"}, File: App,
		Kind: "An optional object without its optional field makes it panic",
	}, app.Habits{AssumesSecretName: true}},
	{Entry{
		Name: "empty-list-loops", Control: "app", Check: "write-loop", Scenarios: []string{"unusual-inputs"}, File: App,
		Kind: "An empty list is never equal to the stored one, so it writes for ever",
	}, app.Habits{TellsEmptyFromNone: true}},
	{Entry{
		Name: "rolls-at-restart", Control: "app", Check: "needless-write", Scenarios: []string{"graceful-restart"}, File: App,
		Kind: "Each start rolls the workload",
	}, app.Habits{SaltsEachStart: true}},
	{Entry{
		Name: "rolls-at-any-event", Control: "app", Check: "needless-write", Scenarios: []string{"nothing-changes"}, File: App,
		Kind: "A relist, or an edit that means nothing, rolls the workload",
	}, app.Habits{StampsEachReconcile: true}},
}
