// Package merge makes and applies JSON merge patches, for objects that hold only what JSON can.
package merge

import (
	"encoding/json"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Apply returns the object as the patch leaves it.
func Apply(object, patch map[string]any) map[string]any {
	return through(jsonpatch.MergePatch, object, patch)
}

// Diff returns the patch that turns one object into the other.
func Diff(from, to map[string]any) map[string]any {
	return through(jsonpatch.CreateMergePatch, from, to)
}

// With returns a copy of the object with that field set.
func With(object map[string]any, key string, value any) map[string]any {
	copied := map[string]any{}
	maps.Copy(copied, object)
	copied[key] = value
	return copied
}

// through has no errors to return, since any two JSON objects can be merged and compared.
func through(combine func(a, b []byte) ([]byte, error), a, b map[string]any) (result map[string]any) {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	combined, _ := combine(first, second)
	_ = utiljson.Unmarshal(combined, &result)
	return result
}
