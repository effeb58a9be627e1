package status_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/status"
)

func read(t *testing.T, generation int, text string) status.Status {
	object := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: v1, kind: K, metadata: {generation: %d}, status: %s}", generation, text), object)).To(Succeed())
	return status.Of(object)
}

// conditions makes a status from words such as Ready=False or Ready=False/Reason.
func conditions(words string) string {
	var listed []string
	for word := range strings.FieldsSeq(words) {
		kind, rest, _ := strings.Cut(word, "=")
		value, reason, _ := strings.Cut(rest, "/")
		listed = append(listed, fmt.Sprintf("{type: %s, status: %q, reason: %q}", kind, value, reason))
	}
	return "{conditions: [" + strings.Join(listed, ", ") + "]}"
}

func TestAStatusIsReadyUnlessItTakesThatBack(t *testing.T) {
	for words, want := range map[string]string{
		"":                                "",
		"Ready=True":                      "Ready",
		"Synced=True":                     "Synced",
		"Reconciled=True":                 "Reconciled",
		"ReconcileSuccess=True":           "ReconcileSuccess",
		"Succeeded=True":                  "Succeeded",
		"Available=True":                  "Available",
		"Initialized=True":                "",
		"Ready=False":                     "",
		"Available=True Ready=True":       "Ready",
		"Available=True Ready=Unknown":    "",
		"Ready=True Synced=False":         "",
		"Ready=True Degraded=True":        "",
		"Ready=True Degraded=False":       "Ready",
		"Ready=True NoErrors=True":        "Ready",
		"Ready=True Reconciling=True":     "",
		"Ready=True Progressing=True":     "Ready",
		"Available=True Progressing=True": "",
	} {
		NewWithT(t).Expect(read(t, 1, conditions(words)).ReadyAs()).To(Equal(want), words)
	}
}

func TestAStatusHasReadinessWhateverItSays(t *testing.T) {
	for text, want := range map[string]bool{
		conditions("Ready=False"): true, conditions("Available=Unknown"): true, conditions("Initialized=True"): false, "{phase: Ready}": false,
	} {
		NewWithT(t).Expect(read(t, 1, text).HasReadiness()).To(Equal(want), text)
	}
}

func TestHowBadAStatusIs(t *testing.T) {
	// Each includes those before it.
	const fine, troubled, failed, ended = 0, 1, 2, 3
	for text, want := range map[string]int{
		conditions("Ready=True"):                 fine,
		conditions("Ready=Unknown/Error"):        fine,
		conditions("Failed=False"):               fine,
		conditions("Backup=False/BackupFailed"):  failed,
		conditions("Ready=False/Creating"):       troubled,
		conditions("Ready=False/ReconcileError"): failed,
		conditions("Stalled=True"):               ended,
		conditions("Failed=True"):                ended,
		conditions("Succeeded=False"):            ended,

		"{phase: Running}":                          fine,
		"{message: failed}":                         fine,
		"{phase: Completed, completionTime: now}":   fine,
		"{phase: Failed}":                           failed,
		"{state: error}":                            failed,
		"{status: CrashLoopBackOff}":                failed,
		"{phase: Failed, completionTime: now}":      ended,
		"{phase: Failed, completionTimestamp: now}": ended,
	} {
		s := read(t, 1, text)
		NewWithT(t).Expect([]bool{s.IsTroubled(), s.HasFailed(), s.HasEnded()}).To(Equal([]bool{want >= troubled, want >= failed, want >= ended}), text)
	}
}

func TestTroublesAreTheTrueConditionsThatNameAFailure(t *testing.T) {
	s := read(t, 1, conditions("Ready=True Degraded=True Stalled=False NameConflict=True NodeFailure=True "+
		"NoErrors=True NotDegraded=True WithoutConflict=True FailoverReady=True FailureTolerant=True"))
	NewWithT(t).Expect(s.Troubles()).To(HaveExactElements("Degraded", "NameConflict", "NodeFailure"))
}

func TestWhichGenerationAStatusIsAbout(t *testing.T) {
	for _, c := range []struct {
		generation          int
		text                string
		observed            int64
		isCurrent, isBehind bool
	}{
		{1, "{}", 0, true, false},
		{2, "{}", 0, false, false},
		{2, "{observedGeneration: 2}", 2, true, false},
		{2, "{observedGeneration: 1}", 1, false, true},
		{2, "{conditions: [{type: Ready, observedGeneration: 1}]}", 1, false, true},
		{2, "{conditions: [{type: Other, observedGeneration: 1}]}", 0, false, false},
		{2, "{observedGeneration: 1, conditions: [{type: Ready, observedGeneration: 2}]}", 2, true, false},
		{2, "{observedGeneration: 2, conditions: [{type: Ready, observedGeneration: 1}]}", 1, false, false},
	} {
		s := read(t, c.generation, c.text)
		NewWithT(t).Expect([]any{s.ObservedGeneration(), s.IsCurrent(), s.IsBehind()}).To(Equal([]any{c.observed, c.isCurrent, c.isBehind}), "%+v", c)
	}
	want, saw := read(t, 3, "{observedGeneration: 2}").DescribeGenerations()
	NewWithT(t).Expect([]string{want, saw}).To(HaveExactElements("observedGeneration 3", "2"))
}

func TestAStatusOfAnotherShapeSaysNothing(t *testing.T) {
	for _, text := range []string{
		"null", "Ready", "{conditions: {Ready: true}}", "{conditions: [Ready, null, {type: Ready, status: true}]}", "{phase: 3, observedGeneration: abc}",
	} {
		s := read(t, 2, text)
		NewWithT(t).Expect([]any{s.ReadyAs(), s.IsTroubled(), s.IsBehind()}).To(HaveEach(BeZero()), text)
	}
}
