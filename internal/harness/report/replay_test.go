package report

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

func TestAReplayFileHasStandInsForTheValuesOfSecrets(t *testing.T) {
	t.Setenv("PW", "from-outside")
	const template = `version: 1
name: rotate
steps:
  - join: team-a
  - repeat:
      times: 2
      steps:
        - apply:
            - {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: team-a, annotations: {was: 'pw=<pw>'}},
               data: {a: '<key64>'}, stringData: {b: '<pw>', c: '<tenant>', d: '<config>', e: '<mixed>$(CYCLE)', f: $(ENV_PW), g: ''}}
  - expect: {object: {apiVersion: v1, kind: Secret, metadata: {name: copy, namespace: team-a}, data: {b: '<pw64>'}}}
  - expect: {object: {apiVersion: v1, kind: ConfigMap, metadata: {name: url, namespace: team-a}, data: {url: 'db://u:<pw>@h', key: '<key>'}}}
  - expect: {http: {url: 'http://127.0.0.1:1/', body: '<pw>'}}
`
	printed := func(key, pw, tenant, config, mixed string) []byte {
		inBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
		text := strings.NewReplacer("<key>", key, "<key64>", inBase64(key), "<pw>", pw, "<pw64>", inBase64(pw),
			"<tenant>", tenant, "<config>", config, "<mixed>", mixed).Replace(template)
		parsed, err := scenario.Parse("rotate.yaml", []byte(text))
		must(t, err)
		return scenario.Print(parsed)
	}
	dir := t.TempDir()
	f, err := Open(dir)
	must(t, err)
	defer f.Close()
	s := failed("rotate")
	must(t, f.Add(&s, printed("k3y", "open-sesame", "team-a", `{"auths": {"r": {"auth": "dTpw"}}}`, "hunter")))
	wantContains(t, strings.Join(s.Notes, ""), "stand-ins")

	replay, err := scenario.Parse(s.File, []byte(read(t, dir, s.File)))
	must(t, err)
	wantEqual(t, string(scenario.Print(replay)), string(printed("stand-in-001", "stand-in-002", "stand-in-003", `{"stand-in-004": {}}`, "stand-in-005")))
}

func TestAReplayFileHasStandInsInAPatchOfASecret(t *testing.T) {
	for _, patch := range []string{"{kind: Secret, data: {key: aHVudGVyMg==}}", "{stringData: {key: hunter2}}"} {
		text, _ := secret.WithStandIns([]byte("steps: [{vary: {namespace: a, probe: p, patches: [" + patch + "]}}]"))
		wantEqual(t, strings.Contains(string(text), "hunter2") || strings.Contains(string(text), "aHVudGVyMg"), false)
	}
}
