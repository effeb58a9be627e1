package vary

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/kubechurn/kubechurn/internal/harness/spec/scenario"
)

// largestBound keeps a maximum out that, as a number of replicas, would swamp the control plane.
const largestBound = 16

// plainValue returns the least that the schema asks for.
func plainValue(s *schema) any {
	switch {
	case len(s.Enum) > 0:
		return decoded(&s.Enum[0])
	case s.XIntOrString:
		return "1"
	}
	switch s.Type {
	case "object":
		fields := scenario.Object{}
		for _, key := range s.Required {
			fields[key] = plainValue(new(s.Properties[key]))
		}
		return fields
	case "array":
		if s.Items == nil || s.Items.Schema == nil || s.MinItems == nil || *s.MinItems == 0 {
			return []any{}
		}
		return []any{plainValue(s.Items.Schema)}
	case "boolean":
		return decoded(s.Default) != true
	case "integer", "number":
		return max(1, lowestOf(s))
	}
	switch s.Format {
	case "date-time":
		return "2020-01-01T00:00:00Z"
	case "byte":
		return "c2FtcGxl"
	case "duration":
		return "1h"
	}
	return "sample"
}

func decoded(raw *apiextensionsv1.JSON) (value any) {
	if raw != nil {
		_ = json.Unmarshal(raw.Raw, &value) // It was read from JSON.
	}
	return value
}

// lowestOf returns the least integer that the schema admits, or -1.
func lowestOf(s *schema) int64 {
	switch {
	case s.Minimum == nil:
		return -1
	case s.ExclusiveMinimum:
		return int64(*s.Minimum) + 1
	}
	return int64(*s.Minimum)
}

// boundsOf returns each value of an enum or a switch, and the extremes of a number.
func boundsOf(s *schema) (values []any) {
	for i := range slices.Backward(s.Enum) {
		values = append(values, decoded(&s.Enum[i]))
	}
	switch {
	case values != nil:
	case s.Type == "boolean":
		values = []any{false, true}
	case s.XIntOrString:
		values = []any{int64(0), "0"}
	case s.Type == "integer" || s.Type == "number":
		if values = []any{max(0, lowestOf(s)), lowestOf(s)}; s.Maximum != nil && *s.Maximum <= largestBound {
			values = append(values, int64(*s.Maximum))
		}
	}
	return values
}

// oddTextsFor returns texts that are no name and no address.
func oddTextsFor(s *schema) []any {
	if s.Type != "string" || len(s.Enum) > 0 {
		return nil
	}
	longest := int64(300)
	if s.MaxLength != nil {
		longest = min(longest, *s.MaxLength)
	}
	return []any{"", " Öd\"d: {{%s}}, [a=b]/\n*", strings.Repeat("X", int(longest))}
}

var sizeWithUnit = regexp.MustCompile(`^(\d+)([KMGT]i?|m)$`)

// usualValues returns what a user might change a field to: the next number, the other side of a switch, another value of
// an enum, or twice a size.
func usualValues(s *schema, value any) []any {
	if value == nil {
		value = decoded(s.Default)
	}
	if len(s.Enum) > 0 {
		return slices.DeleteFunc(boundsOf(s), func(other any) bool { return fmt.Sprint(other) == fmt.Sprint(value) })
	}
	switch value := value.(type) {
	case int64:
		return []any{value + 1}
	case string:
		if parts := sizeWithUnit.FindStringSubmatch(value); parts != nil {
			amount, _ := strconv.Atoi(parts[1])
			return []any{fmt.Sprint(2*amount, parts[2])}
		}
	}
	switch s.Type {
	case "boolean":
		return []any{value != true}
	case "integer":
		return []any{max(1, lowestOf(s)) + 1}
	}
	return nil
}
