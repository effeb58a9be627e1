package secret

import (
	"reflect"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/result"
)

func TestACopyIsMaskedInItsFreeTextAlone(t *testing.T) {
	// The secret is also every name.
	const name = "fail"
	with := func(text string) result.Scenario {
		return result.Scenario{
			Name: name, Verdict: result.Fail, Source: name, Notes: []string{text}, NotChecked: map[string]string{name: text},
			Violations: []result.Violation{{Check: name, Process: name, Namespace: name, Finding: name, Probes: []string{name}, Message: text, Evidence: []string{text},
				Identity: result.Identity{Probe: name, Trigger: name, Frame: name, Resource: text, Object: text}}},
			Output: map[string][]byte{name: []byte("a\n" + text + "\n")},
			History: &history.History{Scenario: name, Helpers: []string{name}, Events: []history.Event{
				{Request: &history.Request{Process: name, Verb: name, Resource: name, Namespace: name, Name: text, Selector: text}},
				{Process: &history.ProcessNews{Name: name, Detail: text, Excerpt: []string{text}}},
				{Fault: &history.Fault{Name: name, Traits: history.Traits{Family: name}}},
				{Outcome: &history.Outcome{Probe: name, Saw: text}},
				{Census: &history.Census{Counts: map[string]int{name: 1}, Contents: history.Contents{Lives: map[string]history.Life{text: {}}}}},
			}},
		}
	}
	g, original := NewWithT(t), with(name)
	Keep(name)
	g.Expect(MaskedCopy(original)).To(Equal(with(mark)))
	g.Expect(original).To(Equal(with(name)))
}

// A field that was renamed would silently be masked again.
func TestEveryListedFieldExists(t *testing.T) {
	fields := map[string]bool{}
	var visit func(reflect.Type)
	visit = func(t reflect.Type) {
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				if fullName := t.Name() + "." + field.Name; !fields[fullName] {
					fields[fullName], fields[field.Name] = true, true
					visit(field.Type)
				}
			}
		}
	}
	visit(reflect.TypeFor[result.Report]())
	for _, name := range append(identifiers, keyedByText...) {
		if !fields[name] {
			t.Errorf("no report has a field %s", name)
		}
	}
}

func TestALogKeepsItsLines(t *testing.T) {
	Keep("first line\nsecond line")
	NewWithT(t).Expect(MaskedCopy([]byte("first line\nsecond line\n"))).To(BeEquivalentTo("[secret]\n[secret]\n"))
}
