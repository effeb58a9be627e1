package secret

import (
	"encoding/base64"
	"fmt"
)

// OfObject returns the values in a Kubernetes Secret, and nothing for another kind. It looks in every field that does
// not name the object, since the API server quotes most readily what is misplaced or of the wrong shape.
func OfObject(object map[string]any) *Set {
	var s Set
	if object["kind"] != "Secret" {
		return &s
	}
	for key, value := range object {
		if key != "apiVersion" && key != "kind" && key != "metadata" && key != "type" {
			s.addWithin(value)
		}
	}
	encoded, _ := object["data"].(map[string]any)
	for _, value := range encoded {
		if decoded, err := base64.StdEncoding.DecodeString(fmt.Sprint(value)); err == nil {
			s.Add(string(decoded))
		}
	}
	return &s
}

func (s *Set) addWithin(value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, entry := range value {
			s.addWithin(entry)
		}
	case []any:
		for _, item := range value {
			s.addWithin(item)
		}
	default:
		s.Add(fmt.Sprint(value))
	}
}
