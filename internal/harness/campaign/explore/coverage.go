package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// coverage holds the pairs that a fault really hit, in plans that got a verdict. What was only planned does not count.
type coverage map[pair]bool

func (c coverage) add(h *history.History) {
	model.Replay(h, func(s *model.State, e history.Event) {
		if e.Fault == nil || e.Fault.Phase != history.Hit {
			return
		}
		if kind, plannable := classify(s, s.Request(e.Fault.Request)); plannable {
			c[pair{kind, s.Fault(e.Fault.Name).Family}] = true
		}
	})
}

func (c coverage) split(req seenRequest) (covered, missed []string) {
	for _, family := range req.familyNames() {
		if c[pair{req.request, family}] {
			covered = append(covered, family)
		} else {
			missed = append(missed, family)
		}
	}
	return covered, missed
}

// table has a row for each kind of request.
func (c coverage) table(traffic Traffic) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, "PROCESS\tREQUEST\tCOVERED\tNOT COVERED")
	for _, req := range traffic.Requests {
		covered, missed := c.split(req)
		fmt.Fprintf(columns, "\n%s\t%s\t%s\t%s", req.Process, req.request,
			cmp.Or(strings.Join(covered, " "), "-"), cmp.Or(strings.Join(missed, " "), "-"))
	}
	_ = columns.Flush() // A strings.Builder takes everything.
	return text.String()
}

// summary counts the pairs.
func (c coverage) summary(traffic Traffic) string {
	hit, all := 0, 0
	for _, req := range traffic.Requests {
		covered, missed := c.split(req)
		hit, all = hit+len(covered), all+len(covered)+len(missed)
	}
	return fmt.Sprintf("faults hit %d of %d request and fault pairs", hit, all)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
