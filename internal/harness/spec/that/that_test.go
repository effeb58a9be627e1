package that_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/spec/that"
)

func TestAnExpressionHoldsOrSaysWhyNot(t *testing.T) {
	g, object := NewWithT(t), map[string]any{"spec": map[string]any{"size": int64(2), "text": "abc"}}
	holds := func(text string, of any) (bool, error) {
		e, err := that.Compile(text)
		g.Expect(err).NotTo(HaveOccurred())
		return e.Holds(of)
	}
	g.Expect(holds(`object.spec.size > 1.5 && object.spec.text.upperAscii() == "ABC"`, object)).To(BeTrue())
	g.Expect(holds("object.?status.ready.orValue(false)", object)).To(BeFalse())
	g.Expect(holds("objects.all(o, o.spec.size == 2) && size(objects) == 1", []any{object})).To(BeTrue())
	g.Expect(holds("object.status.ready", object)).Error().To(MatchError("no such key: status"))
	g.Expect(holds("object.spec.size", object)).Error().To(MatchError(ContainSubstring("not true or false")))
}

func TestTheFieldsThatAnExpressionReadsAreKnown(t *testing.T) {
	NewWithT(t).Expect(that.Compile(`object.status.ready == object.spec.size && object.data["a.b"] != "" && object.spec.size > 0`)).
		To(HaveField("Fields", Equal([][]string{{"status", "ready"}, {"spec", "size"}, {"data"}})))
}

func TestAnExpressionThatCannotJudgeAnObjectIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"object.a ==":               "no valid CEL at column 12",
		"objet.a == 1":              "undeclared reference to 'objet'",
		"size(objects)":             "gives a value of type int",
		"true":                      "must use either object or objects",
		"object.a == size(objects)": "must use either object or objects",
	} {
		NewWithT(t).Expect(that.Compile(text)).Error().To(MatchError(ContainSubstring(want)), text)
	}
}
