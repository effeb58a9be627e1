package gather

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kubechurn/kubechurn/internal/harness/session/probe"
	"github.com/kubechurn/kubechurn/internal/harness/threshold"
)

// digestKey is never saved, so that no value can be guessed from its digest.
var digestKey = maphash.MakeSeed()

var (
	uidOrTime   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)`)
	progressKey = regexp.MustCompile("(?i)" + threshold.ProgressKeys)
)

// fieldDigests sums the hashes of each field's values, so that the order of objects and of list items does not matter.
type fieldDigests map[string]uint64

func (d fieldDigests) addObject(resource string, object *unstructured.Unstructured) {
	for key, value := range object.Object {
		switch field := resource + " ." + key; key {
		case "apiVersion", "kind":
		case "metadata":
			for _, kept := range []string{"name", "labels", "annotations", "finalizers", "ownerReferences"} {
				d.add(field+"."+kept, value.(map[string]any)[kept], kept == "annotations")
			}
		default:
			d.add(field, value, key == "status")
		}
	}
}

func (d fieldDigests) add(field string, value any, skipProgressKeys bool) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			if !skipProgressKeys || !progressKey.MatchString(key) {
				d.add(field+"."+generalise(key), inner, skipProgressKeys)
			}
		}
	case []any:
		for _, item := range value {
			// Conditions are told apart by their type.
			fields, _ := item.(map[string]any)
			kind, _ := fields["type"].(string)
			d.add(field+"["+generalise(kind)+"]", item, skipProgressKeys)
		}
	default:
		d[field] += maphash.String(digestKey, generalise(fmt.Sprint(value)))
	}
}

func (d fieldDigests) texts() map[string]string {
	texts := map[string]string{}
	for field, sum := range d {
		texts[field] = strconv.FormatUint(sum>>24, 36)
	}
	return texts
}

// generalise replaces what differs from run to run: the names and values of work, UIDs and timestamps.
func generalise(text string) string { return uidOrTime.ReplaceAllString(probe.Generalise(text), "*") }
