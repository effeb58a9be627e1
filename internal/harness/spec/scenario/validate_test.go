package scenario_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/yamlfile/filetest"
)

// misshapen maps files that the schema refuses too to the parser's message.
func misshapen() map[string]string {
	return map[string]string{
		"steps: [{join: a}]":                  ":1: the file has no version",
		"version: 3\nsteps: [{join: a}]":      ":1: version 3 needs a newer kubechurn",
		"version: 1\nname: x":                 ":1: the file has no steps",
		"version: 1\nsteps: []":               ":2: steps is empty",
		"version: 1\ntenant: {}":              ":2: this is a subject file",
		withSteps("join: a") + "namr: x":      `:4: unknown key "namr" in the file; did you mean "name"?`,
		withSteps("join: a") + "description:": ":4: description is empty",
		withSteps("join: a") + "http1: maybe": ":4: http1 must be true or false",

		withSteps("join: a", "jion: a"):    `:4: unknown step "jion"; did you mean "join"?`,
		withSteps("sleep: 1s"):             `:3: unknown step "sleep"; the choices are create, join`,
		withSteps("join: a\n  work: a"):    ":3: a step has one key, but this one has join and work",
		withSteps("join:a"):                ":3: \"join:a\" needs a space after the colon",
		withSteps("join: a", ""):           ":4: step is empty",
		withSteps("join:"):                 ":3: join is empty",
		withSteps("join: [a, '']"):         ":3: an item of join is empty",
		withSteps("join: {a: b}"):          ":3: join must be a single value, not a map",
		withSteps("delete: {hold: 1s}"):    ":3: delete has no namespace",
		withSteps("parallel: [[]]"):        ":3: an item of parallel is empty",
		withSteps("parallel: [{join: a}]"): ":3: an item of parallel must be a list",

		withSteps("expect: {}"):                               ":3: this expect checks nothing",
		withSteps("expect: {within: 1s}"):                     ":3: this expect checks nothing",
		withSteps("expect: {served: a, released: a}"):         ":3: an expect has one check",
		withSteps("expect: {object: {kind: K}}"):              ":3: the object needs an apiVersion",
		withSteps("apply: [{apiVersion: v1, kind: K}]"):       ":3: the object of kind \"K\" needs a metadata.name",
		withSteps("apply: [{apiversion: v1, kind: K}]"):       `did you mean "apiVersion"?`,
		withSteps("repeat: {times: 0, steps: [{join: a}]}"):   ":3: times must be at least 1",
		withSteps("repeat: {times: 1.5, steps: [{join: a}]}"): ":3: times must be a whole number",

		withSteps("fault: {hang: true}"):                                  ":3: fault has no name",
		withSteps("fault: {name: f, hang: false}"):                        ":3: this fault has no effect",
		withSteps("fault: {name: f, hang: true, status: 500}"):            ":3: a fault has one effect, but this one has status and hang",
		withSteps("fault:\n    name: f\n    status: 200"):                 ":5: status must be from 400 to 599",
		withSteps("fault: {name: f, delay: 2}"):                           ":3: delay: a duration needs a unit, as in 2s or 2ms",
		withSteps("fault: {name: f, delay: soon}"):                        ":3: delay must be a duration",
		withSteps("fault: {name: f, delay: -1s}"):                         ":3: delay must be longer than zero",
		withSteps("fault: {name: f, hang: true, times: 0}"):               ":3: times must be at least 1",
		withSteps("fault: {name: f, watch: expired}"):                     `did you mean "expire"?`,
		withSteps("fault: {name: f, kill: true, match: {verbs: [lsit]}}"): `:3: unknown value "lsit" for verbs; did you mean "list"?`,
		withSteps("fault: {name: f, kill: true, match: {verb: list}}"):    `did you mean "verbs"?`,

		withSteps("stranger: {namespace: a}"):                 ":3: stranger has no does",
		withSteps("stranger: {namespace: a, does: imitates}"): `:3: unknown value "imitates" for does; did you mean "imitate"?`,
		withSteps("pods: {namespace: a, become: crashin}"):    `:3: unknown value "crashin" for become; did you mean "crashing"?`,
		withSteps("installCRDs: all"):                         `:3: unknown value "all" for installCRDs; the choices are optional`,
		withSteps("rollout: {steps: [{join: a}]}"):            ":3: rollout has no process",
	}
}

func TestMisshapenFilesAreRefused(t *testing.T) {
	for text, want := range misshapen() {
		_, err := parse(text)
		filetest.WantError(t, err, want)
	}
}

const hang = "fault: {name: stuck, hang: true}"

func repeat(times, steps string) string {
	return "repeat: {times: " + times + ", steps: [" + steps + "]}"
}

func TestSenselessScenariosAreRefused(t *testing.T) {
	const nested = scenario.MaxNesting + 1
	for text, want := range map[string]string{
		withSteps("join: a") + "name: ../x": `:4: "../x" is not a valid name`,
		withSteps("join: a") + "name: ..":   `:4: ".." is not a valid name`,

		withSteps("join:\n  - a\n  - Team_B"): `:5: "Team_B" is not a namespace name`,
		withSteps("join: a, b"):               "write several as a list",
		withSteps("join: [a, a]"):             ":3: the namespace \"a\" is listed twice",
		withSteps("join: default"):            ":3: the namespace \"default\" is reserved",
		withSteps("create: kube-x"):           ":3: the namespace \"kube-x\" is reserved",
		withSteps("join: t-$(CYCLE)"):         ":3: $(CYCLE) cannot be used here",
		withSteps("join: $(ENV_USER)"):        ":3: $(ENV_USER) cannot be used here",

		withSteps(repeat("10", "{join: "+strings.Repeat("a", 62)+"$(CYCLE)}")):              "is not a namespace name",
		withSteps("apply:\n  - apiVersion: v1\n    kind: K\n    metadata: {name: $(NAME)}"): ":6: $(NAME) cannot be used here",

		withSteps("expect: {http: localhost/x}"):                        ":3: \"localhost/x\" is not a URL",
		withSteps("expect: {http: {url: 'http://h', goneStatus: 410}}"): ":3: goneStatus belongs to a subject's probes",
		withSteps(hang, "expect: {fired: stuck, probes: p}"):            ":4: probes only narrows",

		withSteps("fault: {name: f, hang: true, retryAfter: 1s}"):          ":3: retryAfter needs a status",
		withSteps("fault: {name: f, hang: true, times: 1, for: 1s}"):       ":3: a fault ends after times or after for",
		withSteps("fault: {name: f, hang: true, match: {resource: '*'}}"):  `:3: "*" is not a resource`,
		withSteps("fault: {name: f, hang: true, match: {namespace: a_b}}"): `:3: "a_b" is not a namespace name`,

		withSteps("gap: {match: {namespace: a, clusterWide: true}, steps: [{join: a}]}"): "clusterWide or a namespace",

		withSteps("heal: stuck", hang):           `:3: no earlier step arms a fault named "stuck"`,
		withSteps(hang, "expect: {fired: stuk}"): `:4: no earlier step arms a fault named "stuk"; did you mean "stuck"?`,
		withSteps(hang, hang):                    `:4: the fault "stuck" is still armed`,
		withSteps(repeat("2", "{"+hang+"}")):     `:3: in cycle 2, the fault "stuck" is still armed`,

		withSteps(repeat("2", "{fault: {name: f, watch: stall}}")): "is still armed",

		withSteps("join: team-a", "leave: taem-a"):              `:4: the namespace "taem-a" does not exist: no earlier step creates or joins it; did you mean "team-a"?`,
		withSteps("join: a", "delete: a", "work: a"):            `:5: the namespace "a" does not exist: an earlier step deleted it`,
		withSteps("join: a", repeat("2", "{delete: a}")):        ":4: in cycle 2, the namespace \"a\" does not exist",
		withSteps("create: a", "expect: {served: a}"):           `:4: "a" cannot be served`,
		withSteps("join: a", "leave: a", "expect: {served: a}"): `:5: "a" cannot be served`,
		withSteps("join: a", "expect: {released: a}"):           `:4: "a" cannot be released`,
		withSteps("expect: {released: a}"):                      `:3: the namespace "a" does not exist`,

		withSteps("join: a", "parallel: [[{leave: a}], [{join: a}]]"): ":4: two parallel branches change the membership of \"a\"",
		withSteps("parallel: [[{join: a}], [{work: a}]]"):             `the namespace "a" does not exist`,
		withSteps("parallel: [[{" + hang + "}], [{" + hang + "}]]"):   "two parallel branches arm",

		withSteps(repeat("1000", "{"+repeat("1000", "{join: [a, b]}")+"}")):                              ":3: the scenario would run more than the limit",
		withSteps(repeat("9223372036854775807", "{join: [a, b]}")):                                       ":3: the scenario would run more than the limit",
		withSteps(strings.Repeat("gap: {steps: [{", nested) + "join: a" + strings.Repeat("}]}", nested)): ":3: steps are nested deeper",
	} {
		_, err := parse(text)
		filetest.WantError(t, err, want)
	}
}

func TestOddButMeaningfulScenariosAreAccepted(t *testing.T) {
	for _, text := range []string{
		withSteps("join: a", "join: a", "create: a", "expect: {served: a}", "leave: a", "leave: a"),
		withSteps("create: a", "work: a", "expect: {released: a}", "delete: a", "expect: {released: a}", "join: a"),
		withSteps(repeat("2", "{"+hang+"}, {heal: stuck}"), "expect: {fired: stuck}", "heal: stuck"),
		withSteps(repeat("2", "{fault: {name: f, watch: end}}, {fault: {name: g, kill: true, times: 1}}")),
		withSteps(repeat("2", "{fault: {name: f-$(CYCLE), hang: true}}"), "heal: f-2"),
		withSteps(repeat("2", "{"+repeat("5", "{join: t-$(CYCLE)}")+"}"), "expect: {served: t-5}"),
		withSteps("join: a", "parallel: [[{leave: a}], [{work: a}, {join: b}]]", "expect: {released: a}", "expect: {served: b}"),
		withSteps("fault: {name: f, hang: true, match: {namespace: kube-system, resource: leases}}"),
	} {
		if _, err := parse(text); err != nil {
			t.Errorf("%v\n%s", err, text)
		}
	}
}

func TestValidateHoldsGoValuesToTheSameRules(t *testing.T) {
	if err := frozen().Validate(); err != nil {
		t.Error(err)
	}
	for want, steps := range map[string][]step{
		`scenario "g": the file has no steps`:     nil,
		"this step has no key":                    {{}},
		"a step has one key":                      {{Join: names("a"), Heal: "f"}},
		"status must be from 400 to 599":          {{Fault: &scenario.Fault{Name: "f", Status: 200}}},
		"delay must be longer than zero":          {{Fault: &scenario.Fault{Name: "f", Delay: -time.Second}}},
		`"LIST" must be in lower case`:            {{Fault: &scenario.Fault{Name: "f", Hang: true, Match: scenario.Match{Verbs: names("LIST")}}}},
		"http needs a status":                     {{Expect: &scenario.Expect{HTTP: &scenario.HTTP{URL: "http://h"}}}},
		"unknown variable $(X)":                   {{Expect: &scenario.Expect{Absent: object{"apiVersion": "v1", "kind": "$(X)"}}}},
		`scenario "g": step "leave a": the names`: {{Leave: names("a")}},
	} {
		filetest.WantError(t, (&scenario.Scenario{Name: "g", Steps: steps}).Validate(), want)
	}
	filetest.WantError(t, (&scenario.Scenario{Steps: frozen().Steps}).Validate(), "the name is missing")
}

func TestStepsOnWorkAndProcessesMustMakeSense(t *testing.T) {
	for text, want := range map[string]string{
		withSteps("start: manager"):                                                                         `:3: "manager" cannot be started: no earlier step stops it`,
		withSteps("create: a", "damage: a"):                                                                 `:4: "a" cannot be served`,
		withSteps("join: a", "damage: {namespace: a, by: edits}"):                                           `:4: unknown value "edits" for by; did you mean "edit"?`,
		withSteps("join: a", "expect: {kept: a, within: 1s}"):                                               ":4: kept waits for nothing",
		withSteps("rewind: {process: all}"):                                                                 ":3: rewind has no steps",
		withSteps("fault: {name: f, pageSize: 0}"):                                                          ":3: pageSize must be at least 1",
		withSteps("join: a", "delete:\n    namespace: a\n    steps:\n    - join: a"):                        ":7: a step within a delete cannot name",
		withSteps("fault: {name: f, each: write, hang: true}", "fault: {name: g, each: input, hang: true}"): ":4: only one fault of a scenario can have each",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v for\n%s", want, err, text)
		}
	}
}
