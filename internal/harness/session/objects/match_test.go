package objects

import (
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/secret"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestSubsetMatch(t *testing.T) {
	got := parse(t, `{spec: {replicas: 3, paused: false, name: web},
status: {conditions: [{type: Synced, status: "False"}, {type: Ready, status: "True", reason: Up}]}}`)
	for want, saw := range map[string]string{
		`{}`:                                   "",
		`{spec: {replicas: 3, paused: false}}`: "",
		`{spec: {replicas: "3"}}`:              "",
		`{spec: {gone: null}}`:                 "",
		`{status: {conditions: [{type: Ready, status: "True"}]}}`:  "",
		`{status: {conditions: [{type: Synced, status: "True"}]}}`: `status.conditions without {"status":"True","type":"Synced"}; the nearest of its 2 is {"status":"False","type":"Synced"}`,
		`{spec: {replicas: 4}}`:                                    `spec.replicas: 3 in place of 4`,
		`{spec: {name: we}}`:                                       `spec.name: "web" in place of "we"`,
		`{spec: {other: ""}}`:                                      `no spec.other, in place of ""`,
		`{spec: {name: {a: b}}}`:                                   `spec.name: "web" in place of {"a":"b"}`,
		`{metadata: {labels: {}}}`:                                 `no metadata, in place of {"labels":{}}`,
	} {
		described := ""
		if d := differ("", parse(t, want), got); d != nil {
			described = d.describe(false)
		}
		if described != saw {
			t.Errorf("%s: saw %q, want %q", want, described, saw)
		}
	}
}

func TestASecretIsMaskedBeforeALongValueIsCut(t *testing.T) {
	password := strings.Repeat("hunter2", 20)
	secret.Keep(password)
	quoted := quote(map[string]any{"args": []any{strings.Repeat("a", 40) + password + strings.Repeat("z", 300)}})
	NewWithT(t).Expect(quoted).To(And(ContainSubstring("aaa"), Not(ContainSubstring("hunter2"))))
}

func TestASecretsValuesStayOutOfMessages(t *testing.T) {
	secret := parse(t, `{data: {password: actual-value}}`)
	for _, want := range []string{`{data: {password: wanted-value}}`, `{data: wanted-value}`, `{data: [wanted-value]}`, `{data: {password: null}}`} {
		NewWithT(t).Expect(differ("", parse(t, want), secret).describe(true)).To(And(ContainSubstring("data"), Not(ContainSubstring("-value"))))
	}
}
