package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAValueIsMaskedAsProgramsPrintIt(t *testing.T) {
	g := NewWithT(t)
	const value = "p&ss \"word\"\n{\nsecond line\n"
	var s Set
	s.Add("p&ss")
	s.Add(value)
	s.Add(" ")
	inJSON, _ := json.Marshal(value)
	for printed, want := range map[string]string{
		value: "[secret]", string(inJSON): `"[secret]"`, fmt.Sprintf("%q", value): `"[secret]"`, "?a=" + url.QueryEscape(value): "?a=[secret]",
		base64.StdEncoding.EncodeToString([]byte(value)): "[secret]", "got second line": "got [secret]", "{ other }": "{ other }",
	} {
		g.Expect(s.Mask(printed)).To(Equal(want))
	}
	masked := s.MaskError(fmt.Errorf("p&ss: %w", fs.ErrNotExist))
	g.Expect(masked).To(And(MatchError(fs.ErrNotExist), MatchError(HavePrefix("[secret]: "))))
}

func TestACopyIsMaskedThroughoutAndTheOriginalIsNot(t *testing.T) {
	type verdict string
	type record struct {
		Verdict verdict
		Lines   []string
		Output  map[string][]byte
		Next    *record
	}
	with := func(text string) record {
		return record{Verdict: "fail", Next: &record{Lines: []string{"a " + text}, Output: map[string][]byte{text: []byte(text)}}}
	}
	g, original := NewWithT(t), with("fail")
	Keep("fail")
	g.Expect(MaskedCopy(original)).To(Equal(with("[secret]")))
	g.Expect(original).To(Equal(with("fail")))
}

func TestOnlyTheValuesOfASecretAreItsSecrets(t *testing.T) {
	g := NewWithT(t)
	object := map[string]any{"kind": "Secret", "metadata": map[string]any{"name": "db"}, "stringData": []any{"tiger", map[string]any{"pin": int64(4711)}}}
	g.Expect(OfObject(object).Mask("db: tiger pin 4711")).To(Equal("db: [secret] pin [secret]"))
	object["kind"] = "ConfigMap"
	g.Expect(OfObject(object).Mask("tiger")).To(Equal("tiger"))
}
