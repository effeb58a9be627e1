// Package check judges a history. Each check is a function of the history alone, and knows no particular controller.
// A check counts as not checked until it says that it had something to judge, so none can pass on no evidence.
//
// To add a check:
//
//  1. Write a file with its ID, its help and a method of registry that returns the Check. That alone makes it known to
//     verdicts, waivers, reports and the commands. A violation's Identity makes its finding's ID. Waivers hold those
//     IDs, so a change to a released one breaks users.
//  2. If it needs new evidence, add a collector in gather and its event in history/reading.go. Events never hold
//     request bodies or tokens.
//  3. Test it on written histories: one that violates it, one for each correct behaviour that resembles the defect, and
//     in evidence_test.go one that just falls short of evidence.
//  4. Add a defective specimen and its control to internal/specimen, and a scenario that tells them apart. Record their
//     histories with "make record".
//  5. Add its promise, its blind spot and the usual fix to docs/checks.md.
package check

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
)

// Check is one promise that a subject must keep.
type Check struct {
	ID   string
	help help
	// whyNotChecked is the reason that is shown if the check had nothing to judge. judge may give a better one.
	whyNotChecked string
	// judge reads a history. It calls markCheckedIf when it has something to judge, and report for each violation.
	judge func(*history.History, *judgement)
	// waitUntil is optional. The runner shows it a reading before recording that. It returns the time up to which the
	// runner should try for a better reading, as while a leak may still drain, or 0 to accept this one.
	waitUntil func(w *Wait, reading history.Event) time.Duration
}

// registry has one method for each check, in that check's own file. The methods are found by reflection, so a check
// cannot be written and then forgotten.
type registry struct{}

var all = sync.OnceValue(func() (checks []Check) {
	for _, method := range reflect.ValueOf(registry{}).Methods() {
		checks = append(checks, method.Interface().(func() Check)())
	}
	slices.SortFunc(checks, func(a, b Check) int { return strings.Compare(a.ID, b.ID) })
	return checks
})

// IDs names every check, in alphabetical order.
func IDs() []string {
	var ids []string
	for _, c := range all() {
		ids = append(ids, c.ID)
	}
	return ids
}
