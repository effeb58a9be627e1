package vary

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
	"github.com/kubechurn/kubechurn/internal/harness/spec/subject"
)

func object(t *testing.T, text string) (parsed scenario.Object) {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(encoded, &parsed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func database(t *testing.T) (*subject.Subject, *subject.Probe) {
	crd := object(t, `{kind: CustomResourceDefinition, spec: {group: example.com, names: {kind: Database}, versions: [{name: v1, schema: {openAPIV3Schema: {
type: object, properties: {status: {type: object, properties: {phase: {type: string}}}, spec: {type: object, required: [engine], properties: {
  engine: {type: string, enum: [small, large]},
  size: {type: integer, minimum: 1, maximum: 1000},
  shards: {type: integer, maximum: 4, default: 2},
  storage: {type: string, maxLength: 5},
  labels: {type: object, additionalProperties: {type: string}},
  users: {type: array, items: {type: object, required: [name], properties: {name: {type: string}, admin: {type: boolean}}}},
  backup: {type: object, required: [bucket], properties: {bucket: {type: string}, tls: {type: object, properties: {verify: {type: boolean}}}}}}}}}}}]}}`)
	input := object(t, `{apiVersion: example.com/v1, kind: Database, metadata: {name: $(NAME)}, spec: {engine: small, size: 1, storage: 2Gi, labels: {a: b}, users: [{name: al}]}}`)
	return &subject.Subject{CRDs: []scenario.Object{crd}}, &subject.Probe{Name: "db", Apply: []scenario.Object{input}}
}

func TestEachWayOfBeingUnusualIsTriedAloneAndInABundle(t *testing.T) {
	g, inputs := NewWithT(t), Inputs(database(t))
	var singles, bundled []scenario.Object
	for _, in := range inputs {
		if len(in.Patches) == 1 {
			singles = append(singles, in.Patches[0])
		} else {
			g.Expect(singles).To(BeEmpty(), "bundles come first")
			bundled = append(bundled, in.Patches...)
		}
	}
	for _, spec := range []string{
		"{size: null}", "{labels: {a: null}}", "{users: []}", "{users: [{name: al}, {name: al}]}", "{engine: large}", `{storage: ""}`, "{backup: {bucket: sample}}",
	} {
		g.Expect(singles).To(ContainElement(object(t, "{spec: "+spec+"}")))
		g.Expect(bundled).To(ContainElement(object(t, "{spec: "+spec+"}")))
	}
	for _, spec := range []string{"{backup: {bucket: sample, tls: {}}}", "{users: [{name: al, admin: true}]}", "{shards: 4}", "{shards: -1}", "{storage: XXXXX}"} {
		g.Expect(singles).To(ContainElement(object(t, "{spec: "+spec+"}")))
	}
	for _, never := range []string{"{spec: {engine: null}}", "{spec: {size: 1000}}", "{spec: {size: 0}}", "{status: {}}"} {
		g.Expect(singles).NotTo(ContainElement(object(t, never)))
	}
	g.Expect(Inputs(database(t))).To(Equal(inputs))
}

func TestAnInputWithoutASchemaOrANameOfItsOwnIsNotVaried(t *testing.T) {
	g := NewWithT(t)
	s, p := database(t)
	g.Expect(Inputs(&subject.Subject{}, p)).To(BeEmpty())
	p.Apply[0]["metadata"] = scenario.Object{"name": "main"}
	g.Expect(Inputs(s, p)).To(BeEmpty())
}

func TestAPatchNamesItsInputAmongSeveral(t *testing.T) {
	s, p := database(t)
	p.Apply = slices.Insert(p.Apply, 0, object(t, "{apiVersion: v1, kind: Service, metadata: {name: $(NAME)}, spec: {size: 1, labels: {}}}"))
	inputs := Inputs(s, p)
	NewWithT(t).Expect(inputs).To(HaveEach(HaveField("Patches", HaveEach(WithTransform(p.InputFor, Equal(1))))))
}

func TestProposedChangesAreThoseOfAUser(t *testing.T) {
	NewWithT(t).Expect(Changes(database(t))).To(ContainElements(
		subject.Change{Name: "set-size", Patch: object(t, "{spec: {size: 2}}")},
		subject.Change{Name: "set-shards", Patch: object(t, "{spec: {shards: 3}}")},
		subject.Change{Name: "set-storage", Patch: object(t, "{spec: {storage: 4Gi}}")},
		subject.Change{Name: "set-engine", Patch: object(t, "{spec: {engine: large}}")},
	))
}

func TestHalvingEndsAtThePatchesAtFault(t *testing.T) {
	var all []scenario.Object
	for i := range 13 {
		all = append(all, scenario.Object{"n": i})
	}
	for _, culprits := range [][]scenario.Object{{all[0]}, {all[12]}, {all[2], all[11]}} {
		left := all
		for at := 0; at >= 0; {
			lists := Halves(left)
			if at = slices.IndexFunc(lists, func(list []scenario.Object) bool { ok, _ := ContainElements(culprits).Match(list); return ok }); at >= 0 {
				left = lists[at]
			}
		}
		NewWithT(t).Expect(left).To(Equal(culprits))
	}
}

func TestAnInputCanLeaveAloneTheFieldsOfAnother(t *testing.T) {
	input := func(texts ...string) (in Input) {
		for _, text := range texts {
			in.Patches = append(in.Patches, object(t, text))
		}
		return in
	}
	const ofOther = "{kind: Other, metadata: {name: b}, spec: {period: x}}"
	all := input("{spec: {period: ''}}", "{spec: {size: 0}}", ofOther)
	g := NewWithT(t)
	g.Expect(all.Without(input("{spec: {period: sample}}"))).To(Equal(input("{spec: {size: 0}}", ofOther)))
	g.Expect(all.Without(input(ofOther)).Patches).To(Equal(all.Patches[:2]))
}
