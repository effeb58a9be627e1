package objects

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// UndoneError says that the API server accepted one of the harness's writes, but a mutating webhook or policy reverted
// it. The subject cannot have seen the change, and so owes nothing for it.
type UndoneError struct {
	// Change is such as "the leave of team-a", and Field such as "the label example.com/tenant".
	Change, Field string
}

func (e *UndoneError) Error() string {
	return fmt.Sprintf("%s did not happen: a mutating webhook or policy undid the change to %s", e.Change, e.Field)
}

// revertedField detects a write that admission reverted: every field that differs between earlier and sent still has
// its earlier value in stored. It returns one such field, or "". Other mutations, such as added defaults, do not count.
func revertedField(earlier, sent, stored map[string]any) (field string) {
	fields, allReverted := compareChanges("", asStored(earlier), asStored(sent), stored)
	if !allReverted || len(fields) == 0 {
		return ""
	}
	return slices.Min(fields)[1:]
}

// compareChanges lists the paths at which sent differs from earlier, and reports whether stored has the earlier value
// at all of them.
func compareChanges(path string, earlier, sent, stored any) (changed []string, allReverted bool) {
	if reflect.DeepEqual(earlier, sent) {
		return nil, true
	}
	before, now, after := childrenOf(earlier), childrenOf(sent), childrenOf(stored)
	if before == nil || now == nil {
		// A new field that was not stored does not count as reverted. It may have been pruned, or have its zero value.
		return []string{path}, earlier != nil && reflect.DeepEqual(earlier, stored)
	}
	allReverted = true
	for key := range now {
		paths, isReverted := compareChanges(path+key, before[key], now[key], after[key])
		changed, allReverted = append(changed, paths...), allReverted && isReverted
	}
	return changed, allReverted
}

// childrenOf returns the entries of a map or a list, keyed by their path suffix: ".key" or "[0]". It returns nil for
// any other value.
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
		// In a patch, null removes the key.
		if data[key] = nil; text != nil {
			data[key] = base64.StdEncoding.EncodeToString(fmt.Append(nil, text))
		}
	}
	content = maps.Clone(content)
	content["data"] = data
	delete(content, "stringData")
	return content
}
