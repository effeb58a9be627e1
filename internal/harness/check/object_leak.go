package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// ObjectLeak is violated when the objects that the subject makes outside its tenants' namespaces grow with cycles.
const ObjectLeak = "object-leak"

var objectLeakHelp = help{
	promise: "Objects that the subject makes outside its tenants' namespaces do not grow with cycles.",
	judged: []string{
		fmt.Sprintf("After the cycles of an outermost repeat of %v or more, the harness counts the objects that the subject created "+
			"elsewhere and that still exist, by process and resource. No probe need name them.", history.MinSamples),
		fmt.Sprintf("A count that grows gets until the release deadline to drain, and must also grow in the longer run. The evidence "+
			"names the oldest %v.", threshold.OldestObjectsShown),
	},
	excused: []string{
		"Events, CRDs, objects that are being deleted, and Leases that are named after their holder.",
		"The results of a probe without \"goneAfter: [delete]\".",
	},
	checkedWhen: fmt.Sprintf("The subject made something outside its tenants' namespaces in a repeat of %v or more cycles.",
		history.MinSamples),
	findings: "Resource.",
	cannotSee: []string{
		"One object that grows, such as a list with an entry for each tenant, or a leftover that a returning tenant uses " +
			"again.",
	},
	fix:   "Give the object an owner reference, or a clean-up that is retried and also runs at start.",
	rules: []section{growthRule, longerRunRule, releaseDeadlineRule, pausesRule},
}

func (registry) ObjectLeak() Check {
	whyNotChecked := fmt.Sprintf("the subject made nothing outside its tenants' namespaces in a repeat of %d or more cycles", history.MinSamples)
	return Check{ID: ObjectLeak, help: objectLeakHelp, whyNotChecked: whyNotChecked, judge: judgeOutside, waitUntil: func(w *Wait, reading history.Event) time.Duration {
		if reading.Outside != nil && len(growingOutside(outsideEndingIn(w.state, reading.Outside))) > 0 {
			return w.drainDeadline()
		}
		return 0
	}}
}

func judgeOutside(h *history.History, j *judgement) {
	model.Replay(h, func(s *model.State, e history.Event) {
		if e.Outside == nil {
			return
		}
		readings := outsideEndingIn(s, e.Outside)
		j.markCheckedIf(readings != nil && len(e.Outside.Kinds) > 0)
		for _, leak := range growingOutside(readings) {
			cycles := e.Outside.Cycle - readings[0].Cycle
			j.reportGrowth(s, e.Outside.Cycles < history.LongRun, result.Violation{
				Identity: result.Identity{Resource: leak.Resource},
				Process:  leak.Process,
				Message: fmt.Sprintf("%s leaves %s outside its tenants: %.3g per cycle (%d to %d in %d cycles)",
					leak.Process, leak.Resource, perCycle(leak.to-leak.from, cycles), leak.from, leak.to, cycles),
				Evidence: []string{"the oldest: " + strings.Join(leak.Oldest, ", ")},
			})
		}
	})
}

// outsideEndingIn returns the counts that can be compared with this one. It returns nil unless this is its repeat's
// last, and enough others were taken under the same load.
func outsideEndingIn(s *model.State, last *history.Outside) []*history.Outside {
	readings := slices.DeleteFunc(append(s.OutsideBefore(last), last), func(o *history.Outside) bool { return o.Load != last.Load })
	if last.Cycle != last.Cycles || len(readings) < history.MinSamples {
		return nil
	}
	return readings
}

type leakedKind struct {
	history.OutsideKind
	growth
}

func growingOutside(readings []*history.Outside) (leaks []leakedKind) {
	if readings == nil {
		return nil
	}
	tallies := make([]map[string]int, len(readings))
	for i, reading := range readings {
		tallies[i] = map[string]int{}
		for _, kind := range reading.Kinds {
			tallies[i][kind.Process+" "+kind.Resource] = kind.Count
		}
	}
	for _, kind := range readings[len(readings)-1].Kinds {
		if g, grows := trend(kind.Process+" "+kind.Resource, tallies); grows {
			leaks = append(leaks, leakedKind{kind, g})
		}
	}
	return leaks
}
