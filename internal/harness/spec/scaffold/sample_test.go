package scaffold_test

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

func readSample(t *testing.T, text string) (scaffold.Sample, error) {
	return scaffold.ReadSample(filepath.Join(filetest.Folder(t, map[string]string{"sample.yaml": text}), "sample.yaml"))
}

func TestASampleIsMadeToFitAnyTenant(t *testing.T) {
	got, err := readSample(t, `
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: "true"}}}
---
{apiVersion: example.com/v1, kind: App, metadata: {name: web, namespace: shop, uid: x}, spec: {secretName: keys, text: keys, owner: shop, run: $(date)}, status: {}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: vault}}`)
	NewWithT(t).Expect(got, err).To(Equal(scaffold.Sample{Labels: map[string]string{"tenant": "true"}, Inputs: []object{
		{
			"apiVersion": "example.com/v1", "kind": "App", "metadata": object{"name": "$(NAME)"},
			"spec": object{"secretName": "$(NAME)-keys", "text": "keys", "owner": "$(NAMESPACE)", "run": "$$(date)"},
		},
		{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "$(NAME)-keys", "namespace": "vault"}},
	}}))
}

func TestBadSamplesAreRefused(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n"
	for text, want := range map[string]string{
		namespace:                          "sample.yaml: it holds no object",
		namespace + "---\n" + namespace:    "sample.yaml:3: a sample is one tenant's",
		"\n{apiVersion: v1, kind: Secret}": "sample.yaml:2: ",
	} {
		_, err := readSample(t, text)
		filetest.WantError(t, err, want)
	}
}

var learned = subject.Probe{
	Name: "echo", GoneAfterDelete: true, Apply: []object{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": "$(NAME)"}}},
	Expect: subject.ProbeExpect{Object: object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "$(NAME)"}}},
}

func amend(t *testing.T, dir string, sample scaffold.Sample) (text string, err error) {
	draft, err := scaffold.OpenDraft(dir, sample)
	if err != nil {
		t.Fatal(err)
	}
	err = draft.Add(learned)
	return filetest.Read(t, draft.Path), err
}

func TestTheProbeAndTheLabelsTakeThePlaceOfTheTemplates(t *testing.T) {
	g, dir := NewWithT(t), filetest.Folder(t, helmProject())
	writeAndLoad(t, dir)
	text, err := amend(t, dir, scaffold.Sample{Labels: map[string]string{"tenant": "true"}})
	g.Expect(text, err).NotTo(ContainSubstring("# TODO"))
	s, err := subject.Parse("", dir, []byte(text))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Tenant.Join.Labels).To(Equal(map[string]string{"tenant": "true"}))
	g.Expect(s.Tenant.Probes).To(ConsistOf(And(HaveField("Expect", learned.Expect), HaveField("GoneAfterDelete", true))))
}

func TestAUsersFileOnlyGainsTheProbe(t *testing.T) {
	const before, after = "version: 1 # mine\ntenant:\n  join: {labels: {a: b}}\n  probes:\n", "  # first\n  - {name: Echo, expect: {http: 'http://h'}}\n"
	for _, newline := range []string{"\n", "\r\n"} {
		saved := func(text string) string { return strings.ReplaceAll(text, "\n", newline) }
		text, err := amend(t, filetest.Folder(t, map[string]string{"kubechurn.yaml": saved(before + after)}), scaffold.Sample{Labels: map[string]string{"c": "d"}})
		NewWithT(t).Expect(text, err).To(And(HavePrefix(saved(before+"  - name: echo-2\n")), HaveSuffix(saved("[delete]\n"+after))))
	}
}

func TestAFileThatCannotTakeTheProbeIsKeptAndTheProbeIsShown(t *testing.T) {
	const own = "{version: 1, tenant: {join: {}, probes: [{name: a, expect: {http: 'http://h'}}]}}"
	g := NewWithT(t)
	text, err := amend(t, filetest.Folder(t, map[string]string{"kubechurn.yaml": own}), scaffold.Sample{})
	g.Expect(err).To(MatchError(ContainSubstring("- name: echo\n")))
	g.Expect(text).To(Equal(own))
}
