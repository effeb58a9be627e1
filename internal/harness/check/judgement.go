package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/model"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

// maxEvidence bounds the lines under one violation.
const maxEvidence = 24

// judgement collects what one check finds in one history.
type judgement struct {
	check      string
	violations []result.Violation
	notes      []string
	// excused describes what would be a violation but for an excuse of the model's.
	excused []string
	// isChecked means that the check had something to judge.
	isChecked bool
	// whyNotChecked says why it had nothing to judge.
	whyNotChecked string
	// blindSpots say why it could not judge some processes, and isObservable means that it could read at least one.
	blindSpots   []string
	isObservable bool
	// whyInapplicable is why the check does not apply to some process.
	whyInapplicable string
	// unconfirmed is growth over too few cycles to rule out a pool that fills once. Some of it is a violation already.
	unconfirmed []result.Violation
	// undecided means that the check saw something which may or may not be a violation.
	undecided bool
	// whyInconclusive names evidence that the subject file promised and that is missing.
	whyInconclusive string

	// reported has the index of each violation.
	reported map[violationKey]int
}

// violationKey tells violations apart. Those of the previous release are discarded, so they must not hide later ones.
type violationKey struct {
	finding, namespace, details string
	isOfPreviousRelease         bool
}

func (c Check) apply(h *history.History) *judgement {
	j := &judgement{check: c.ID, whyNotChecked: c.whyNotChecked, reported: map[violationKey]int{}}
	c.judge(h, j)
	return j
}

// markCheckedIf records that the check had something to judge, if that is so. A later false does not undo it.
func (j *judgement) markCheckedIf(isEvidence bool) { j.isChecked = j.isChecked || isEvidence }

// report adds a violation, unless there is one already with the same finding, namespace and details.
func (j *judgement) report(s *model.State, v result.Violation, details ...string) {
	j.isChecked, v.Process = true, history.ProcessOf(v.Process)
	v.Finding = result.FindingID(j.check, v.Process, v.Identity)
	key := violationKey{v.Finding, v.Namespace, strings.Join(details, " "), s.RunsPreviousRelease()}
	if at, known := j.reported[key]; known {
		j.violations[at].EndedScenario = j.violations[at].EndedScenario || v.EndedScenario
		return
	}
	j.reported[key] = len(j.violations)
	v.Check, v.Step, v.Line, v.AtSeconds = j.check, s.Step.Number, s.Step.Line, s.Now.Seconds()
	if extra := len(v.Evidence) - maxEvidence; extra > 0 {
		v.Evidence = append(v.Evidence[:maxEvidence:maxEvidence], fmt.Sprintf("and %d more lines", extra))
	}
	j.violations = append(j.violations, v)
}

func (j *judgement) note(text string) {
	if !slices.Contains(j.notes, text) {
		j.notes = append(j.notes, text)
	}
}

func (j *judgement) excuse(text string) {
	if len(j.excused) < maxEvidence && !slices.Contains(j.excused, text) {
		j.excused = append(j.excused, text)
	}
}

// markObservable records that some process offers what the check needs. If nothing is checked in the end, the blind
// spots are then not given as the reason.
func (j *judgement) markObservable() { j.isObservable = true }

func (j *judgement) addBlindSpot(why string) {
	if !slices.Contains(j.blindSpots, why) {
		j.blindSpots = append(j.blindSpots, why)
	}
}

// markUndecided records evidence that allows neither a pass nor a violation.
func (j *judgement) markUndecided(why string) {
	j.undecided = true
	j.addBlindSpot(why)
}

func (j *judgement) describeBlindSpots() string {
	const named = 2
	if len(j.blindSpots) > named+1 {
		return fmt.Sprintf("%s; and %d more like that", strings.Join(j.blindSpots[:named], "; "), len(j.blindSpots)-named)
	}
	return strings.Join(j.blindSpots, "; ")
}

// noteUnread records why a reading is missing. It does nothing with nil.
func (j *judgement) noteUnread(unread *history.Unread) {
	switch {
	case unread == nil:
	case unread.Cause == history.Inapplicable:
		j.whyInapplicable = cmp.Or(j.whyInapplicable, unread.Why)
	case unread.Cause == history.Deferred:
		j.markObservable()
	case unread.Cause == history.NotOffered:
		j.addBlindSpot(unread.Why)
	default:
		j.addBlindSpot(unread.Why)
		j.whyInconclusive = cmp.Or(j.whyInconclusive, unread.Why)
	}
}

// rounded rounds a duration for a message.
func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}
