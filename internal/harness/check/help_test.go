package check

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/model"
)

// unwrapped returns a check's help on one line.
func unwrapped(id string) string {
	text, _ := Help(id)
	return strings.Join(strings.Fields(text), " ")
}

func TestEveryCheckHasEveryPartOfItsHelp(t *testing.T) {
	promises := map[string]bool{}
	for _, c := range all() {
		t.Run(c.ID, func(t *testing.T) {
			g, h := NewWithT(t), c.help
			for part, items := range map[string][]string{
				"promise": {h.promise}, "judged": h.judged, "excused": h.excused, "checkedWhen": {h.checkedWhen},
				"findings": {h.findings}, "cannotSee": h.cannotSee, "fix": {h.fix},
			} {
				g.Expect(items).NotTo(BeEmpty(), part)
				for _, item := range items {
					g.Expect(item).To(HaveSuffix("."), part)
					g.Expect(unwrapped(c.ID)).To(ContainSubstring(item), part)
				}
			}
			g.Expect(promises).NotTo(HaveKey(h.promise), "it has the help of another check")
			promises[h.promise] = true

			text, _ := Help(c.ID)
			g.Expect(text).NotTo(ContainSubstring("%!"))
			for line := range strings.SplitSeq(text, "\n") {
				g.Expect(len(line)).To(BeNumerically("<=", helpWidth), line)
			}
		})
	}
}

func TestHelpHasEveryExcuseOfTheModel(t *testing.T) {
	for id, kinds := range map[string][]model.Kind{
		NotServed: {model.Appear}, BystanderBlocked: {model.Appear}, ResultLost: {model.Stay}, StaleOutput: {model.Vanish, model.StayAbsent},
	} {
		for _, kind := range kinds {
			g := NewWithT(t)
			g.Expect(model.Excuses(kind)).NotTo(BeEmpty())
			for _, excuse := range model.Excuses(kind) {
				g.Expect(unwrapped(id)).To(ContainSubstring(string(excuse)), id)
			}
		}
	}
}

func TestHelpPrintsTheSharedRulesThatItMentions(t *testing.T) {
	for mention, rule := range map[string]section{
		"release deadline": releaseDeadlineRule, "silence that counts": silenceRule, "longer run": longerRunRule,
		"trigger": triggerRule, "comparable samples": growthRule, "settled sample": samplesRule,
	} {
		for _, id := range IDs() {
			if own, rules, _ := strings.Cut(unwrapped(id), "Shared rule"); strings.Contains(own, mention) {
				NewWithT(t).Expect(rules).To(ContainSubstring(rule.items[0]), "%s mentions %q", id, mention)
			}
		}
	}
}
