package scaffold_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scaffold"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/vars"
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

func TestASecretsValuesAreInNoFileAndNoMessage(t *testing.T) {
	const plain, encoded, decoded = "open-$(sesame)", "aHVudGVyLXR3bw==", "hunter-two"
	for _, variable := range []string{"SAMPLE_DB_PASSWORD", "SAMPLE_DB_API_KEY"} {
		t.Setenv(variable, "")
	}
	g, dir := NewWithT(t), filetest.Folder(t, helmProject())
	sample, err := readSample(t, `{apiVersion: v1, kind: Secret, type: Opaque, stringData: {password: `+plain+`}, data: {api.key: `+encoded+`},
  metadata: {name: db, annotations: {kubectl.kubernetes.io/last-applied-configuration: `+encoded+`}}}`)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(sample.ExportSecrets()).To(Succeed())
	g.Expect(vars.ExpandObject(sample.Inputs[0]["stringData"].(object), vars.LookupEnv)).To(Equal(object{"password": plain}))
	g.Expect(secret.Mask(plain + " " + encoded + " " + decoded)).To(Equal("[secret] [secret] [secret]"))

	writeAndLoad(t, dir)
	draft, err := scaffold.OpenDraft(dir, sample)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(draft.Add(subject.Probe{Name: "db", Apply: sample.Inputs, Expect: learned.Expect})).To(Succeed())
	g.Expect(filetest.Read(t, draft.Path)).To(And(ContainSubstring("$(SECRET_SAMPLE_DB_API_KEY)"), Not(MatchRegexp("sesame|"+encoded))))

	for _, unquoted := range []string{"!sesame", "*sesame"} {
		_, err := readSample(t, "kind: Secret\nstringData:\n  password: "+unquoted)
		g.Expect(err).To(MatchError(And(ContainSubstring("sample.yaml:3"), Not(ContainSubstring("sesame")))))
	}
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
	Expect: subject.Expectation{Object: object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "$(NAME)"}}},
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
	g.Expect(s.Tenant.Join[0].Labels).To(Equal(map[string]string{"tenant": "true"}))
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

func TestAnEditWhileTheProbeIsLearnedIsKept(t *testing.T) {
	g, dir := NewWithT(t), filetest.Folder(t, helmProject())
	writeAndLoad(t, dir)
	draft, err := scaffold.OpenDraft(dir, scaffold.Sample{})
	g.Expect(err).NotTo(HaveOccurred())
	edited := filetest.Read(t, draft.Path) + "timeouts: {served: 7s}\n"

	g.Expect(os.WriteFile(draft.Path, []byte(edited+"half: ["), 0o644)).To(Succeed())
	g.Expect(draft.Add(learned)).To(MatchError(ContainSubstring("- name: echo\n")))
	g.Expect(filetest.Read(t, draft.Path)).To(Equal(edited + "half: ["))

	g.Expect(os.WriteFile(draft.Path, []byte(edited), 0o644)).To(Succeed())
	g.Expect(draft.Add(learned)).To(Succeed())
	g.Expect(filetest.Read(t, draft.Path)).To(And(ContainSubstring("- name: echo\n"), HaveSuffix("{served: 7s}\n")))
	g.Expect(scaffold.CheckMarks(draft.Path)).To(Succeed())
}

func TestAFileThatCannotTakeTheProbeIsKeptAndTheProbeIsShown(t *testing.T) {
	const own = "{version: 1, tenant: {join: {}, probes: [{name: a, expect: {http: 'http://h'}}]}}"
	g := NewWithT(t)
	text, err := amend(t, filetest.Folder(t, map[string]string{"kubechurn.yaml": own}), scaffold.Sample{})
	g.Expect(err).To(MatchError(ContainSubstring("- name: echo\n")))
	g.Expect(text).To(Equal(own))
}
