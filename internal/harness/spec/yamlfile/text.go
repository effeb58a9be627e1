package yamlfile

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes UTF-8, or UTF-16 with a byte order mark. It returns the text without the mark and with Unix line ends.
func Text(file string, data []byte) (string, error) {
	decoded, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	if err != nil {
		return "", Errorf(file, strings.Count(text, "\n")+1, "this line is not UTF-8; save the file as UTF-8")
	}
	return text, nil
}
