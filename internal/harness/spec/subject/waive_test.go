package subject_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/result"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

// The file is frozen: every later release has to read it so.
func TestAWaiverExcusesOnlyItsFindingOrItsProbes(t *testing.T) {
	g := NewWithT(t)
	s, err := subject.Load("testdata/v1/waivers.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	excuse := func(check, finding, probe string) string {
		return s.WaiverFor("any", result.Violation{Check: check, Finding: finding, Identity: result.Identity{Probe: probe}})
	}
	g.Expect(excuse("goroutine-leak", "goroutine-leak-3fa9c1", "")).To(Equal("tracked upstream"))
	g.Expect(excuse("goroutine-leak", "goroutine-leak-000000", "")).To(BeEmpty())
	g.Expect(excuse("stale-output", "", "echo")).To(Equal("kept on purpose"))
	g.Expect(excuse("stale-output", "", "copy")).NotTo(BeEmpty())
	g.Expect(excuse("stale-output", "", "route")).To(BeEmpty())
	g.Expect(excuse("stale-output", "", "")).To(BeEmpty())
}

func TestAWaiverHoldsOnlyInItsScenarios(t *testing.T) {
	g := NewWithT(t)
	s, err := subject.Load("testdata/v1/waivers-by-scenario.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	crash := result.Violation{Check: "crash", Finding: "crash-81c0de"}
	g.Expect(s.WaiverFor("write-outage", crash)).To(Equal("known"))
	g.Expect(s.WaiverFor("update-work", crash)).To(BeEmpty())
}

func TestAWaiverThatCouldExcuseNothingOrAnythingIsRefused(t *testing.T) {
	for waiver, want := range map[string]string{
		"{reason: r}":                                            ":2: a waiver needs a finding or a check",
		"{finding: watch-leak, reason: r}":                       `:2: "watch-leak" is no finding's ID`,
		"{finding: wach-leak-81c0de, reason: r}":                 `:2: "wach-leak-81c0de" is no finding's ID`,
		"{finding: crash-81c0de, check: fd-leak, reason: r}":     `:2: the finding crash-81c0de is not of the check "fd-leak"`,
		"{check: crash, scenarios: [], reason: r}":               ":2: scenarios",
		"{check: crash, scenarios: [a b], reason: r}":            `:2: "a b" is not a valid name`,
		"{check: crash, scenario: a, scenarios: [b], reason: r}": ":2: a waiver takes scenario or scenarios, not both",
		"{check: stale-output, probe: nonesuch, reason: r}":      `:2: unknown probe "nonesuch"`,
	} {
		_, err := parse(file("waive: [" + waiver + "]"))
		filetest.WantError(t, err, want)
	}
}
