package scenario

import (
	"fmt"
	"strings"
)

func describeObjects(objects ...Object) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i], _ = object["kind"].(string)
		metadata, _ := object["metadata"].(map[string]any)
		if name, ok := metadata["name"].(string); ok {
			names[i] += "/" + name
		}
	}
	return abridge(names)
}

func abridge(names []string) string {
	const shown = 3
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
