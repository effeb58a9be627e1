package scenario_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestTheFrozenOthersAndReleasesKeepTheirMeaningWhenPrinted(t *testing.T) {
	a, b, both := names("team-a"), names("team-b"), names("team-a", "team-b")
	for name, steps := range map[string][]step{
		"others": {
			{Join: both},
			{Assemble: &scenario.InTurn{Namespaces: a}},
			{Assemble: &scenario.InTurn{Namespaces: b, Probe: "site", Order: []int{2, 3, 1}}},
			{Stranger: &scenario.Stranger{Namespaces: a, Does: scenario.Imitate, Steps: []step{{Update: a}}}},
			{Stranger: &scenario.Stranger{Namespaces: both, Does: scenario.Amend}},
			{Stranger: &scenario.Stranger{Namespaces: a, Does: scenario.Precede}},
			{Stranger: &scenario.Stranger{Namespaces: a, Does: scenario.Occupy}},
			{Pods: &scenario.Pods{Namespaces: a, Become: scenario.Crashing}},
			{Pods: &scenario.Pods{Namespaces: a, Become: scenario.Pending}},
			{Pods: &scenario.Pods{Namespaces: a, Become: scenario.Evicted}},
			{Pods: &scenario.Pods{Namespaces: both, Become: scenario.Healthy}},
			{Expect: &scenario.Expect{Truthful: a, Probes: names("site")}},
			{Dismantle: &scenario.InTurn{Namespaces: a}},
			{Dismantle: &scenario.InTurn{Namespaces: b, Probe: "site", Order: []int{3, 1, 2}}},
			{InstallCRDs: "optional"},
		},
		"releases": {
			{Join: a},
			{Upgrade: &scenario.Upgrade{Steps: []step{{Work: a}}}},
			{Rollout: &scenario.Rollout{Process: "all"}},
			{Rollout: &scenario.Rollout{Process: "manager", Steps: []step{{Update: a}}}},
		},
	} {
		g, want := NewWithT(t), &scenario.Scenario{Name: name, Steps: steps}
		for _, text := range []string{filetest.Read(t, "testdata/v1/"+name+".yaml"), string(scenario.Print(want))} {
			g.Expect(parse(text)).To(Equal(want), text)
			g.Expect(filetest.SchemaCheck(t, scenario.Schema())(text)).To(Succeed(), text)
		}
	}
}

func TestAnUpgradeWithoutStepsSurvivesPrinting(t *testing.T) {
	want := &scenario.Scenario{Name: "s", Steps: []step{{Upgrade: &scenario.Upgrade{}}}}
	NewWithT(t).Expect(parse(string(scenario.Print(want)))).To(Equal(want))
}

func TestAnOrderCountsFromOneAndItsPlacesFromZero(t *testing.T) {
	NewWithT(t).Expect((&scenario.InTurn{Order: []int{2, 3, 1}}).Places()).To(Equal([]int{1, 2, 0}))
}

func TestMistakesInStepsAboutOthersAndReleasesAreRefusedAtTheirLine(t *testing.T) {
	const (
		upgrade, install = "upgrade: {}", "installCRDs: optional"
		onlyOne          = "a scenario can have only one upgrade or installCRDs"
		stranger         = "stranger:\n    namespace: a\n    does: edit\n    steps:\n    - "
		inner            = "stranger: {namespace: a, does: imitate}"
	)
	ordered := func(key, order string) string {
		return withSteps("join: a", key+":\n    namespace: a\n    probe: p\n    order: "+order)
	}
	for text, want := range map[string]string{
		ordered("assemble", "[0, 1]"):     "s.yaml:7: the order must have each number from 1 to 2 once",
		ordered("assemble", "[1, 1]"):     "s.yaml:7: the order must have each number from 1 to 2 once",
		ordered("dismantle", "[1, 2, 4]"): "s.yaml:7: the order must have each number from 1 to 3 once",

		withSteps("join: a", "assemble: {namespace: a, order: [2, 1]}"): "s.yaml:4: an order needs the probe",
		withSteps("create: a", "assemble: a"):                           `s.yaml:4: "a" cannot be served`,

		withSteps(upgrade, "join: a", upgrade):                          "s.yaml:5: " + onlyOne,
		withSteps(install, upgrade):                                     "s.yaml:4: " + onlyOne,
		withSteps(install, install):                                     "s.yaml:4: " + onlyOne,
		withSteps("upgrade:\n    steps:\n    - " + upgrade):             "s.yaml:5: " + onlyOne,
		withSteps(repeat("1", "{"+upgrade+"}")):                         "and none in a repeat",
		withSteps("parallel:\n  - - " + upgrade + "\n  - - " + upgrade): "s.yaml:5: " + onlyOne,

		withSteps("join: a", stranger+inner):                         "s.yaml:8: a stranger cannot act within the steps of another",
		withSteps("join: a", stranger+"gap: {steps: [{"+inner+"}]}"): "s.yaml:8: a stranger cannot act within the steps of another",

		withSteps("join: a", "expect: {truthful: a, within: 1s}"): "s.yaml:4: truthful is about one moment",
		withSteps("join: a", "expect: {truthful: a, for: 1s}"):    "s.yaml:4: truthful is about one moment",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := parse(text)
			filetest.WantError(t, err, want)
		})
	}
}
