package objects

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestWhichWritesWereUndone(t *testing.T) {
	g := NewWithT(t)
	parse := func(text string) (object map[string]any) {
		g.Expect(yaml.Unmarshal([]byte(text), &object)).To(Succeed())
		return object
	}
	for name, c := range map[string]struct{ earlier, sent, stored, field string }{
		"put back":           {"spec: {a: 1}", "spec: {a: 2}", "spec: {a: 1, b: 0}", "spec.a"},
		"in a list":          {"spec: [{a: x}]", "spec: [{a: z}]", "spec: [{a: x}, {a: sidecar}]", "spec[0].a"},
		"in a Secret":        {"{apiVersion: v1, stringData: {a: x}}", "{apiVersion: v1, stringData: {a: z}}", "data: {a: eA==}", "data.a"},
		"carried out":        {"spec: {a: 1}", "spec: {a: 2}", "spec: {a: 2}", ""},
		"rewritten":          {"spec: {a: x}", "spec: {a: z}", "spec: {a: mirror/z}", ""},
		"partly carried out": {"spec: {a: 1, b: 1}", "spec: {a: 2, b: 2}", "spec: {a: 1, b: 2}", ""},
		"nothing changed":    {"spec: {a: 1}", "spec: {a: 1}", "spec: {a: 1}", ""},
		"a zero value":       {"spec: {a: 1}", "spec: {a: 1, b: false}", "spec: {a: 1}", ""},
		"a first write":      {"", "spec: {a: 1}", "spec: {}", ""},
	} {
		g.Expect(revertedField(parse(c.earlier), parse(c.sent), parse(c.stored))).To(Equal(c.field), name)
	}
}
