package yamlfile

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// Text returns a file's content as UTF-8 with Unix line ends and no byte order marks.
func Text(file string, data []byte) (string, error) {
	if enc, unit := wideEncoding(data); enc != nil {
		decoded, err := enc.NewDecoder().Bytes(data)
		if err != nil || len(data)%unit != 0 {
			return "", Errorf(file, bytes.Count(decoded, []byte("\n"))+1, "the file starts as UTF-%d but is cut short or mixed with other text; save it as UTF-8", unit*8)
		}
		data = decoded
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	// Files that were joined with cat have a mark at the start of each part.
	text = strings.ReplaceAll(strings.TrimLeft(text, byteOrderMark), "\n"+byteOrderMark, "\n")
	text = strings.TrimSuffix(text, "\x1a") // the end-of-file mark of some Windows tools
	return text, checkCharacters(file, text)
}

// wideEncoding recognises UTF-16 and UTF-32 by the byte order mark, or by the zeros around a first ASCII character.
func wideEncoding(data []byte) (enc encoding.Encoding, unit int) {
	head := string(data[:min(len(data), 4)])
	switch {
	case len(head) < 2:
		return nil, 1
	case head == "\x00\x00\xfe\xff", strings.HasPrefix(head, "\x00\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), 4
	case head == "\xff\xfe\x00\x00", head[1:] == "\x00\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), 4
	case head[:2] == "\xfe\xff", head[0] == 0:
		return utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM), 2
	case head[:2] == "\xff\xfe", head[1] == 0:
		return utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM), 2
	}
	return nil, 1
}

func checkCharacters(file, text string) error {
	line := 1
	for i, r := range text {
		switch {
		case r == '\n':
			line++
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD"):
			return Errorf(file, line, "byte 0x%02X is not UTF-8; save the file as UTF-8", text[i])
		case r != '\t' && unicode.IsControl(r):
			return Errorf(file, line, "control character %U is not allowed", r)
		}
	}
	return nil
}
