package objects

import (
	"context"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)

// CheckFields returns an error if a pattern names a field that its kind does not have, so that no object could match
// it. It asks the API server, with a dry run that holds the field names and none of the values.
func (c *Client) CheckFields(ctx context.Context, pattern Placed) error {
	outline := &unstructured.Unstructured{Object: outlineOf(pattern.Content).(map[string]any)}
	if pattern.That != nil {
		for _, path := range pattern.That.Fields {
			if _, isThere, _ := unstructured.NestedFieldNoCopy(outline.Object, path...); !isThere {
				_ = unstructured.SetNestedField(outline.Object, nil, path...) // It fails only below a field that is there.
			}
		}
	}
	outline.Object["apiVersion"], outline.Object["kind"] = pattern.Content["apiVersion"], pattern.Content["kind"]
	if _, writeOnly := pattern.Content["stringData"]; writeOnly && pattern.Resource.GroupResource().String() == "secrets" {
		return fmt.Errorf("no %s can match: a stored Secret has data, and never stringData", pattern)
	}
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}
	if _, err := c.resource(pattern.Ref).Create(ctx, outline, options); err != nil {
		if field := unknownField.FindStringSubmatch(err.Error()); field != nil {
			return fmt.Errorf("no %s can match: its kind has no field %s", pattern, field[1])
		}
	}
	return context.Cause(ctx)
}

func outlineOf(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for name, field := range value {
			fields[name] = outlineOf(field)
		}
		return fields
	case []any:
		elements := make([]any, len(value))
		for i, element := range value {
			elements[i] = outlineOf(element)
		}
		return elements
	}
	return nil
}
