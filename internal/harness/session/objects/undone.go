package objects

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// UndoneError says that the API server accepted a write of the harness's, but that admission took its effect away.
// The subject cannot have seen the change, and so owes nothing for it.
type UndoneError struct {
	// Change is such as "the leave of team-a", and Field such as "the label example.com/tenant".
	Change, Field string
}

func (e *UndoneError) Error() string {
	return fmt.Sprintf("%s did not happen: a mutating webhook or policy undid the change to %s", e.Change, e.Field)
}

// putBack names a field in which the stored object still has what was sent earlier, if that is so of every field
// that has changed since. Admission that does anything else to a write, such as adding defaults, undoes nothing.
func putBack(earlier, sent, stored map[string]any) (field string) {
	fields, allPutBack := compareChanges("", asStored(earlier), asStored(sent), stored)
	if !allPutBack || len(fields) == 0 {
		return ""
	}
	return slices.Min(fields)[1:]
}

// compareChanges lists the paths at which sent differs from earlier.
func compareChanges(path string, earlier, sent, stored any) (changed []string, allPutBack bool) {
	if reflect.DeepEqual(earlier, sent) {
		return nil, true
	}
	before, now, after := childrenOf(earlier), childrenOf(sent), childrenOf(stored)
	if before == nil || now == nil {
		// A field that is new, and not stored, may just have been pruned or have its zero value.
		return []string{path}, earlier != nil && reflect.DeepEqual(earlier, stored)
	}
	allPutBack = true
	for key := range now {
		paths, isPutBack := compareChanges(path+key, before[key], now[key], after[key])
		changed, allPutBack = append(changed, paths...), allPutBack && isPutBack
	}
	return changed, allPutBack
}

// childrenOf keys the parts of a map or a list by how a path names them. It returns nil for any other value.
func childrenOf(value any) map[string]any {
	children := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			children["."+key] = child
		}
	case []any:
		for i, child := range value {
			children[fmt.Sprintf("[%d]", i)] = child
		}
	default:
		return nil
	}
	return children
}

// asStored moves a Secret's stringData into its data, as the API server does.
func asStored(content map[string]any) map[string]any {
	texts, hasTexts := content["stringData"].(map[string]any)
	if !hasTexts || content["apiVersion"] != "v1" {
		return content
	}
	data := map[string]any{}
	given, _ := content["data"].(map[string]any)
	maps.Copy(data, given)
	for key, text := range texts {
		data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, text))
	}
	content = maps.Clone(content)
	content["data"] = data
	delete(content, "stringData")
	return content
}
