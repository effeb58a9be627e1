// Package check judges a history. Each check is a function of the history alone, knows no controller, and counts as
// not checked unless it says that it weighed some evidence.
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
	// whyNotChecked says why it had nothing to judge, unless judge knows better.
	whyNotChecked string
	judge         func(*history.History, *judgement)
	// waitUntil, if set, returns until when it would rather have a later reading than this one, or 0 if this one will do.
	waitUntil func(w *Wait, reading history.Event) time.Duration
}

// registry has a method for each check, in that check's own file, so that none can be written and then left out.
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
