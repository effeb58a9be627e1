package subject_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func TestTheFrozenOperatorOpensWholeHoweverItIsSaved(t *testing.T) {
	text := filetest.Read(t, frozenDir+"/operator.yaml")
	NewWithT(t).Expect(filetest.SchemaCheck(t, subject.Schema())(text)).To(Succeed())
	for name, data := range filetest.Variants(t, text) {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s, err := subject.Parse("operator.yaml", frozenDir, data)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(s.Processes[1]).To(And(HaveField("Helper", true), HaveField("Pod", true), HaveField("StandsFor", HaveKey("app"))))
			g.Expect(s.Exec).To(ConsistOf(And(HaveField("Stdout", "$(POD) in $(NAMESPACE)"), HaveField("Stderr", "slow"), HaveField("ExitCode", 2))))
			g.Expect(s.Tenant.As).To(Equal(&subject.Identity{User: "alice", Groups: []string{"owners"}}))
			g.Expect(s.Tenant.Setup).To(ConsistOf(And(HaveField("Apply", HaveLen(1)), HaveField("Expect.That", "object.status.ready"))))
			g.Expect(s.Tenant.Leave).To(Equal(subject.Leave{
				{Labels: []string{"tenant"}, Patch: []object{{
					"apiVersion": "v1", "kind": "ServiceAccount", "metadata": object{"name": "default", "annotations": object{"role": nil}}, "automountServiceAccountToken": nil,
				}}},
				{Remove: s.Tenant.Join[0].Append},
			}))
			promises := func(goneAfterLeave bool, restoredAfter ...scenario.Harm) OmegaMatcher {
				return And(HaveField("GoneAfterLeave", goneAfterLeave), HaveField("GoneAfterDelete", true), HaveField("RestoredAfter", HaveExactElements(restoredAfter)))
			}
			g.Expect(s.Tenant.Probes[0].Parts()).To(HaveExactElements(
				promises(false), promises(true, scenario.Deletion, scenario.Edit), promises(true, scenario.Deletion), promises(true),
			))
		})
	}
}

func TestMistakesInAnOperatorsFileAreRefusedAtTheirLine(t *testing.T) {
	text := filetest.Read(t, frozenDir+"/operator.yaml")
	for _, c := range []struct{ old, mistake, want string }{
		{"^status", "'('", ":6: "},
		{"$(POD) in", "$(NAME) in", ":6: $(NAME) cannot be used here"},
		{"exitCode: 2", "exitCode: 256", ":6: "},
		{"{app: db}", "{app: a b}", `:4: "a b" is not a label value`},
		{"object.status.ready", "size(objects) == 1", ":11: the object has a name, so that must use object"},
		{"Register, metadata: {name: all}}\n", "Register, metadata: {name: $(NAMESPACE)}}\n", ":10: $(NAMESPACE) cannot be used here"},
		{`phase == "Ready"`, `phase = "Ready"`, ":21: that is no valid CEL at column 21"},
		{"that: size(objects) == 3", "that: size(objects) == 3\n          changed: spec", ":26: changed needs an object to look at"},
		{"- object: {apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}}", "- {http: 'http://h', that: object.a}", ":23: that needs an object"},
		{"labels: {text: $(VALUE)}", "labels: {text: fixed}", ":27: restoredAfter: edit needs a field to edit"},
	} {
		_, err := parse(strings.Replace(text, c.old, c.mistake, 1))
		filetest.WantError(t, err, c.want)
	}
}

func TestTheFrozenLeaveActionsOpenWhole(t *testing.T) {
	NewWithT(t).Expect(mustParse(t, filetest.Read(t, frozenDir+"/leave-actions.yaml")).Tenant.Leave).To(HaveExactElements(
		HaveField("Remove", HaveLen(1)), HaveField("Patch", ConsistOf(HaveKeyWithValue("metadata", HaveKeyWithValue("ownerReferences", BeNil())))),
	))
}
