package specimen

import "github.com/kubechurn/kubechurn/internal/specimen/operator"

// operators are the variants of package operator, the correct one first.
var operators = []struct {
	Entry
	mistakes operator.Mistakes
}{
	{Entry{Name: "operator", Kind: "Turns a custom resource into a StatefulSet, and acts once that is ready", File: Operator}, operator.Mistakes{}},
	{Entry{
		Name: "initialised-once", Control: "operator", Check: "not-served", Scenarios: []string{"repeated-write-errors"}, File: Operator,
		Kind: "A command that failed in a Ready Pod is not run again",
	}, operator.Mistakes{InitialisesOnce: true}},
	{Entry{
		Name: "initialisation-skipped", Control: "operator", Check: "state-diverged", Scenarios: []string{"lost-response"}, File: Operator,
		Kind: "A Pod is initialised only if the create of its StatefulSet was answered",
	}, operator.Mistakes{InitialisesOnlyWhatItMade: true}},
	{Entry{
		Name: "claim-outlives-input", Control: "operator", Check: "stale-output", Scenarios: []string{"leave-during-write-outage"}, File: Operator,
		Kind: "A failed delete of a StatefulSet's claim counts as done",
	}, operator.Mistakes{IgnoresFailedDelete: true}},
	{Entry{
		Name: "monitor-outlives-input", Control: "operator", Check: "goroutine-leak", Scenarios: []string{"churn-http2"}, File: Operator,
		Kind: "Each input that was ready leaves one goroutine",
	}, operator.Mistakes{KeepsMonitors: true}},
}
