package yamlfile

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A leading zero does not make a count octal, and other tools write 8 as 8.0.
var wholeNumber = regexp.MustCompile(`^([-+]?\d+(?:_\d+)*)(?:\.0*)?$`)

func decodeScalar(n *Node, v reflect.Value, f field) error {
	if n.Kind == List || n.Kind == Map {
		return n.Errorf("%s must be a single value, not %s", f.key, n.describe())
	}
	switch {
	case isDuration(v.Type()):
		return decodeDuration(n, v, f)
	case isRegexp(v.Type()):
		re, err := regexp.Compile(n.Text)
		if err != nil {
			return n.Errorf("%s is not a regular expression: %v", f.key, err)
		}
		v.Set(reflect.ValueOf(re))
		return nil
	case v.Kind() == reflect.Int:
		return decodeInt(n, v, f)
	case v.Kind() == reflect.Bool:
		b, ok := Boolean(n.Text)
		if !ok {
			return n.Errorf("%s must be true or false, not %s", f.key, n.describe())
		}
		v.SetBool(b)
		return nil
	}
	return decodeString(n, v, f)
}

func decodeString(n *Node, v reflect.Value, f field) error {
	text := n.Text
	if !utf8.ValidString(text) {
		return n.Errorf("%s is not UTF-8", f.key)
	}
	if f.lower {
		text = strings.ToLower(text)
	}
	if f.enum != nil && !slices.Contains(f.enum, text) {
		return n.Errorf("unknown value %s for %s%s", n.describe(), strings.TrimPrefix(f.key, "an item of "), Suggest(text, f.enum))
	}
	v.SetString(text)
	return nil
}

func decodeInt(n *Node, v reflect.Value, f field) error {
	digits := wholeNumber.FindStringSubmatch(n.Text)
	if digits == nil {
		return n.Errorf("%s must be a whole number, not %s", f.key, n.describe())
	}
	number, err := strconv.Atoi(strings.ReplaceAll(digits[1], "_", ""))
	switch {
	case err != nil:
		return n.Errorf("%s is out of range: %s", f.key, n.describe())
	case f.min != nil && f.max != nil && (number < *f.min || number > *f.max):
		return n.Errorf("%s must be from %d to %d, not %d", f.key, *f.min, *f.max, number)
	case f.min != nil && number < *f.min:
		return n.Errorf("%s must be at least %d, not %d", f.key, *f.min, number)
	}
	v.SetInt(int64(number))
	return nil
}

func decodeDuration(n *Node, v reflect.Value, f field) error {
	d, err := time.ParseDuration(n.Text)
	if _, unitErr := time.ParseDuration(n.Text + "s"); err != nil && unitErr == nil && strings.Trim(n.Text, "+-.0123456789") == "" {
		return n.Errorf("%s: a duration needs a unit, as in %[2]ss or %[2]sms", f.key, n.Text)
	}
	switch {
	case err != nil:
		return n.Errorf("%s must be a duration such as 500ms, 5s or 2m, not %s", f.key, n.describe())
	case d <= 0:
		return n.Errorf("%s must be longer than zero; leave it out for the default", f.key)
	}
	v.SetInt(int64(d))
	return nil
}

// FormatDuration writes a duration as people do: 2m, not 2m0s.
func FormatDuration(d time.Duration) string {
	text := strings.Replace(d.String(), "µ", "u", 1)
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
