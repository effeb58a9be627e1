package probe

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAPathMayNameKeysThatHoldDots(t *testing.T) {
	object := map[string]any{"metadata": map[string]any{"generation": 1, "annotations": map[string]any{"example": "short", "example.com/value": "long"}}}
	g := NewWithT(t)
	g.Expect(valueAt(object, "metadata.generation")).To(Equal(1))
	g.Expect(valueAt(object, "metadata.annotations.example.com/value")).To(Equal("long"))
	g.Expect(valueAt(object, "metadata.annotations.example.com/other")).To(BeNil())
}
