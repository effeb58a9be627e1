package catalog

import (
	"slices"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// QuickSet names the built-in scenarios that find most for their cost.
const QuickSet = "quick"

// quick was chosen by the method in docs/suite.md.
var quick = []string{
	"bystander-forbidden", "bystander-hanging", "change-work", "changes-while-down", "churn-unique-names", "create-conflict",
	"damage-result", "damage-while-down", "delete-during-gap", "delete-recreate", "forbidden-reads", "forbidden-writes",
	"graceful-restart", "idle-member", "inputs-in-any-order", "late-list-after-leave", "lease-to-replica", "lease-to-rival",
	"leave-beside-member", "leave-during-gap", "leave-during-write-outage", "leave-in-mid-sync", "leave-then-delete", "name-taken",
	"nothing-changes", "old-view-after-change", "old-view-after-leave", "optional-crd", "outsider-ignored", "pods-crash",
	"quiet-after-leave", "readd-during-outage", "recreate-during-gap", "repeated-read-errors", "repeated-watch-refusals", "rolling-update",
	"short-pages", slowExecutor, "slow-lists", "slow-termination", "stranger-edits-results", "unlabel-relabel", "unusual-inputs",
	"update-during-read-outage", "update-work", "upgrade", "watches-end", "watches-expire", "withdraw-while-down", "write-outage",
}

// IsQuick reports whether a built-in scenario is in the quick set.
func IsQuick(sc *scenario.Scenario) bool { return slices.Contains(quick, sc.Name) }
