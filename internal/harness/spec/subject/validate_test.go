package subject_test

import (
	"strings"
	"testing"

	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

// withProcess puts the extra line on line 5.
func withProcess(line string) string {
	return file("processes:\n- name: manager\n  command: [run]\n  " + line)
}

// withProbe puts the text from line 6 on.
func withProbe(text string) string {
	return file("tenant:\n  join: {}\n  probes:\n  - name: p\n    " + text)
}

// withJoin puts the text from line 4 on.
func withJoin(text string) string {
	return file("tenant:\n  probes: [" + probe + "]\n  " + text)
}

// misshapen maps files that the schema refuses too to the parser's message.
func misshapen() map[string]string {
	return map[string]string{
		"version: 2\n" + tenant:                    ":1: version 2 needs a newer kubechurn",
		"version: 1\nname: x":                      ":1: the file has no tenant",
		"version: 1\nsteps: []":                    ":2: this is a scenario",
		file("proceses: []"):                       `:2: unknown key "proceses" in the file; did you mean "processes"?`,
		file("processes: []"):                      ":2: processes is empty",
		file("processes: [{name: a}]"):             ":2: process has no command",
		file("processes: [{name: a, command: b}]"): ":2: command must be a list",
		file("timeouts: {served: 90}"):             ":2: served: a duration needs a unit",
		file("waive: [{check: crash}]"):            ":2: waiver has no reason",
		file("tenant: {join: {}}"):                 ":2: tenant has no probes",
		file("tenant: {join: {}, probes: []}"):     ":2: probes is empty",
		withJoin(""):                               ":2: tenant has no join",
		withJoin("join:"):                          ":4: join has no value; write {}",
		withJoin("join: {labels: [a]}"):            ":4: labels must be a map",
		withProcess("serviceaccount: a/b"):         `:5: unknown key "serviceaccount" in process; did you mean "serviceAccount"?`,
		withProcess("env: {A: }"):                  `:5: "A" has no value; write ""`,
		withProcess("ready: {insecure: true}"):     ":5: ready has no url",
		withProbe("apply: []"):                     ":5: probe has no expect",
		withProbe("expect: {}"):                    ":6: this expect checks nothing",
		withProbe("goneAfter: [leaves]"):           `:6: unknown value "leaves" for goneAfter; did you mean "leave"?`,

		withProbe("expect: {http: {url: 'http://h', goneStatus: 503}}"):            ":6: goneStatus must be from 100 to 499",
		withProbe("expect: {http: 'http://h', object: {apiVersion: v1, kind: K}}"): ":6: an expect has one check",
	}
}

func TestMisshapenFilesAreRefusedByParserAndSchema(t *testing.T) {
	check := filetest.SchemaCheck(t, subject.Schema())
	if err := check(filetest.Read(t, frozenFile)); err != nil {
		t.Error(err)
	}
	for text, want := range misshapen() {
		_, err := parse(text)
		filetest.WantError(t, err, want)
		if check(text) == nil {
			t.Errorf("the schema accepts\n%s", text)
		}
	}
}

func TestSenselessFilesAreRefused(t *testing.T) {
	const expect = "\n    expect: {http: 'http://h'}"
	for text, want := range map[string]string{
		withProcess("name: again"):                         `:5: duplicate key "name"`,
		withProcess("\n- {name: Manager, command: [run]}"): `:6: there is already a process named "Manager"`,
		file("processes: [{name: all, command: [run]}]"):   `:2: a process cannot be named "all"`,
		file("processes: [{name: a/b, command: [run]}]"):   `:2: "a/b" is not a valid name`,
		file("processes: [{name: a, command: ['']}]"):      ":2: the command must start with a program",
		withProcess("serviceAccount: manager"):             ":5: serviceAccount must be namespace/name",
		withProcess("metrics: none"):                       `:5: "none" is not a URL`,
		withProcess("ready: 127.0.0.1:80/readyz"):          "is not a URL",
		withProcess("env: {A=B: c}"):                       `:5: "A=B" is not the name of an environment variable`,

		withProcess("env:\n    A: x\n    B: $(NAMESPACE)"):    ":7: $(NAMESPACE) cannot be used here",
		withProcess("env: {A: $(KUBECONFG)}"):                 ":5: unknown variable $(KUBECONFG); did you mean $(KUBECONFIG)?",
		withProcess("env: {A: $(ENV_KUBECHURN_TEST_UNSET)}"):  ":5: $(ENV_KUBECHURN_TEST_UNSET) needs the environment variable",
		withProcess("pprof: {url: 'http://h', token: $(TOK}"): "lacks its closing parenthesis",
		withJoin("join: {labels: {a: $(NAME)}}"):              ":4: $(NAME) cannot be used here",
		withProbe("expect: {http: 'http://h/$(TOKEN)'}"):      ":6: $(TOKEN) cannot be used here",
		withProbe("expect: {http: 'http://h/$(CYCLE)'}"):      ":6: $(CYCLE) cannot be used here",

		withProbe("apply: {apiVersion: v1, kind: K, metadata: {name: $(NONCE)}}" + expect): ":6: $(NONCE) cannot be used here",

		withJoin("join: {labels: {a b: c}}"):       `:4: "a b" is not a label key`,
		withJoin("join: {labels: {a: b c}}"):       `:4: "b c" is not a label value`,
		withJoin("join: {}\n  leave: {labels: a}"): ":5: leave has nothing to undo",

		withProbe("goneAfter: delete" + expect):                                           ":6: goneAfter: delete needs an input",
		withProbe("expect: {http: 'http://h'}\n  - " + probe):                             `:7: there is already a probe named "p"`,
		withProbe("expect: {http: 'http://h', changed: a}"):                               ":6: changed needs an object",
		withProbe("expect: {object: {apiVersion: v1, kind: K}, changed: .a}"):             ":6: changed must be a dotted path",
		withProbe("goneAfter: leave\n    expect: {http: {url: 'http://h', status: 404}}"): ":6: status and goneStatus are both 404",

		file("waive: [{check: metrics-leak, reason: r}]"):                  `:2: unknown check "metrics-leak"; did you mean "metric-leak"?`,
		file("waive: [{check: crash, reason: ' '}]"):                       ":2: reason is empty",
		file("waive: [{check: crash, reason: r, match: '('}]"):             ":2: match is not a regular expression",
		withProcess("\nwaive: [{check: crash, reason: r, process: nope}]"): `:6: unknown process "nope"`,
	} {
		_, err := parse(text)
		filetest.WantError(t, err, want)
	}
}

func TestUpdatesAndDamageNeedAProbeThatCanShowThem(t *testing.T) {
	const (
		input  = "apply: [{apiVersion: v1, kind: K, metadata: {name: $(NAME)}, data: $(VALUE)}]\n    "
		result = "expect: {object: {apiVersion: v1, kind: K, metadata: {name: r-$(VALUE)}}}\n    "
	)
	for text, want := range map[string]string{
		withProbe(result): ":6: the result cannot hold $(VALUE), since no input does",
		withProbe(strings.Replace(input, "NAME", "VALUE", 1) + result):     ":6: $(VALUE) changes with each update, so it cannot name an input",
		withProbe(input + result + "restoredAfter: edit"):                  ":8: restoredAfter: edit needs a field to edit",
		withProbe("expect: {http: 'http://h'}\n    restoredAfter: delete"): ":7: restoredAfter needs an object",
		withJoin("join: {labels: {a: $(VALUE)}}"):                          ":4: $(VALUE) cannot be used here, only in a probe",
	} {
		if _, err := subject.Parse("s.yaml", ".", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v for\n%s", want, err, text)
		}
	}
}
