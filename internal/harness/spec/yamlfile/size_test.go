package yamlfile

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAFileOfTooManyValuesIsRefusedBeforeItIsParsed(t *testing.T) {
	g := NewWithT(t)
	for _, item := range []string{"- 1\n", "[],"} {
		_, err := Documents("big.yaml", []byte(strings.Repeat(item, MaxMarks/2+1)))
		g.Expect(err).To(MatchError(And(HavePrefix("big.yaml: "), ContainSubstring("split it"))))
	}
	g.Expect(MaxMarks).To(BeNumerically(">", MaxFileSize), "no scenario or subject file may be refused for this")
}
