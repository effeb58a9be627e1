package sample

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/preflight"
	"github.com/kubechurn/kubechurn/internal/harness/secret"
	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func objects(text string) (all []scenario.Object) {
	if err := yaml.Unmarshal([]byte("["+text+"]"), &all); err != nil {
		panic(err)
	}
	return all
}

func TestManyGuessesWithAValueLeaveRoomForAPlainOne(t *testing.T) {
	made := objects(strings.Repeat("{apiVersion: v1, kind: Pod, metadata: {name: w1, namespace: t1}, spec: {a: one, b: two}},", 5))
	guesses := guess(subject.Probe{Apply: objects("{spec: {a: one, b: two}}")}, preflight.Observation{Name: "w1", Tenant: "t1", Made: made})
	NewWithT(t).Expect(guesses[maxGuesses].Expect.Object).NotTo(HaveKey("spec"))
}

func TestNoGuessHoldsASecret(t *testing.T) {
	secret.Keep("open-sesame")
	made := objects("{apiVersion: v1, kind: ConfigMap, metadata: {name: w1, namespace: t1}, data: {url: 'db://app:open-sesame@host/orders'}}")
	guesses := guess(subject.Probe{Apply: objects("{spec: {db: orders}}")}, preflight.Observation{Name: "w1", Tenant: "t1", Made: made})
	NewWithT(t).Expect(guesses).To(HaveEach(HaveField("Expect.Object", Not(HaveKey("data")))))
}

func TestTheFirstGuessIsTheMostTelling(t *testing.T) {
	const (
		input   = "{apiVersion: v1, kind: App, metadata: {name: $(NAME)}, spec: {size: x, image: nginx, by: {kind: User}}}"
		account = "{apiVersion: v1, kind: Account, metadata: {name: w1, namespace: t1}}"
	)
	for _, c := range []struct{ name, made, status, want string }{
		{
			"what carries a text of the input", account + ", {apiVersion: v1, kind: Pod, metadata: {name: w1-pod, namespace: t1}, spec: {all: [{a: b}, {image: 'nginx:1'}]}}", "{}",
			"{apiVersion: v1, kind: Pod, metadata: {name: $(NAME)-pod}, spec: {all: [{image: '$(VALUE):1'}]}}",
		},
		{
			"a generated name is not relied on", "{apiVersion: v1, kind: Pod, metadata: {name: w1-abcde, generateName: w1-, namespace: t1, labels: {app: w1}}}", "{}",
			"{apiVersion: v1, kind: Pod, metadata: {labels: {app: $(NAME)}}}",
		},
		{
			"a result in another namespace", "{apiVersion: v1, kind: Pod, metadata: {name: t1-w1, namespace: pool}}", "{}",
			"{apiVersion: v1, kind: Pod, metadata: {name: $(NAMESPACE)-$(NAME), namespace: pool}}",
		},
		{
			"a type, and a part of the name, cannot vary", "{apiVersion: v1, kind: Pod, metadata: {name: w1-nginx, namespace: t1}, spec: {image: nginx, kind: User}}", "{}",
			"{apiVersion: v1, kind: Pod, metadata: {name: $(NAME)-nginx}}",
		},
		{"only a status", "", "{phase: Ready}", "{apiVersion: v1, kind: App, metadata: {name: $(NAME)}, status: {phase: Ready}}"},
		{
			"the condition that tells of success", "", "{conditions: [{type: Accepted, status: 'True'}, {type: Ready, status: 'True'}, {type: Available, status: 'False'}]}",
			"{apiVersion: v1, kind: App, metadata: {name: $(NAME)}, status: {conditions: [{type: Ready, status: 'True'}]}}",
		},
		{"a failure is no result", "", "{phase: Failed, conditions: [{type: Degraded, status: 'True'}]}", ""},
		{"nothing that is tied to the input", "{apiVersion: v1, kind: Account, metadata: {name: shared, namespace: t1}}", "{}", ""},
	} {
		guesses := guess(subject.Probe{Apply: objects(input)}, preflight.Observation{
			Name: "w1", Tenant: "t1", Made: objects(c.made), Inputs: objects("{apiVersion: v1, kind: App, metadata: {name: w1, namespace: t1}, status: " + c.status + "}"),
		})
		first := []scenario.Object{}
		for _, p := range guesses[:min(len(guesses), 1)] {
			first = append(first, p.Expect.Object)
		}
		NewWithT(t).Expect(first).To(Equal(objects(c.want)), c.name)
	}
}

func TestWithoutAGuessTheErrorSaysWhatWasMade(t *testing.T) {
	g := NewWithT(t)
	g.Expect(nothingToExpect(preflight.Observation{Made: objects("{kind: Lease}")})).To(MatchError(ContainSubstring("created no object")))
	g.Expect(nothingToExpect(preflight.Observation{Made: objects("{kind: Role}, {kind: Account}, {kind: Role}")})).To(MatchError(ContainSubstring("created (Account, Role) did not carry")))
}

func TestNoGuessIsMadeOfWhatHasNothingToDoWithTheTenant(t *testing.T) {
	g, probe := NewWithT(t), subject.Probe{Apply: objects("{apiVersion: v1, kind: Realm, metadata: {name: $(NAME)}}")}
	seen := preflight.Observation{
		Name: "w1", Tenant: "t1", Inputs: objects("{apiVersion: v1, kind: Realm, metadata: {name: w1}, status: {phase: Ready}}"),
		Made: objects("{apiVersion: v1, kind: Role, metadata: {name: w1}}, {apiVersion: v1, kind: Pod, metadata: {name: w1, namespace: pool}}"),
	}
	g.Expect(guess(probe, seen)).To(BeEmpty())
	seen.Made = append(seen.Made, objects("{apiVersion: v1, kind: Copy, metadata: {name: w1, namespace: t1}}")...)
	g.Expect(guess(probe, seen)).To(ConsistOf(HaveField("Expect.Object", HaveKeyWithValue("kind", "Copy"))))
}

func TestAControllerThatReactsOnlyToChangesGetsAPoke(t *testing.T) {
	g, inputs := NewWithT(t), objects(`{apiVersion: v1, kind: App, metadata: {name: $(NAME)}, spec: {config: $(NAME), image: a}},
		{apiVersion: v1, kind: Secret, metadata: {name: $(NAME)}, data: {key: YQ==}}`)
	pokes := pokesFor(inputs)
	g.Expect(pokes).To(HaveExactElements(HaveKeyWithValue("stringData", scenario.Object{"key": "$(NONCE)"}), HaveKeyWithValue("spec", HaveKeyWithValue("image", "$(NONCE)"))))
	stored := func(template, key string) []scenario.Object {
		return objects(`{apiVersion: v1, kind: App, metadata: {name: w1, namespace: t1, resourceVersion: ` + key + `}, spec: {template: ` + template + `}},
			{apiVersion: v1, kind: Secret, metadata: {name: w1, namespace: t1}, data: {key: ` + key + `}}`)
	}
	g.Expect(guess(subject.Probe{Apply: inputs}, preflight.Observation{
		Name: "w1", Tenant: "t1", Poke: pokes[0], Unpoked: stored("{}", "a"), Inputs: stored("{annotations: {example.com/hash: x}}", "b"),
	})).To(ConsistOf(And(HaveField("Poke", pokes[:1]), HaveField("Expect.Object", HaveKeyWithValue("kind", "App")), HaveField("Expect.Changed", "spec.template.annotations.example.com/hash"))))
}
