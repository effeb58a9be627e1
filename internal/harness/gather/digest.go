package gather

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"strconv"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/history"
	"github.com/kubechurn/kubechurn/internal/harness/secret"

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

// fieldValues holds the fields of one object. A digest is the sum of the hashes of the field's values, so that the order
// of list items does not matter.
type fieldValues map[string]history.FieldValue

func fieldsOf(resource string, object *unstructured.Unstructured) fieldValues {
	d := fieldValues{}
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
	for field, value := range d {
		if resource == "secrets" && (!strings.HasPrefix(field, "secrets .metadata.") || strings.HasPrefix(field, "secrets .metadata.annotations.")) {
			d[field] = history.FieldValue{Digest: value.Digest}
		}
	}
	return d
}

func (d fieldValues) add(field string, value any, skipProgressKeys bool) {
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
		text := fmt.Sprint(value)
		d[field] = history.FieldValue{Digest: d[field].Digest + maphash.String(digestKey, generalise(text)), Values: append(d[field].Values, secret.Mask(text))}
	}
}

// digestsOf adds up each field's digests over all the objects, whose order then does not matter.
func digestsOf(objects []history.ObjectContents) map[string]string {
	sums, texts := map[string]uint64{}, map[string]string{}
	for _, o := range objects {
		for field, value := range o.Fields {
			sums[field] += value.Digest
		}
	}
	for field, sum := range sums {
		texts[field] = strconv.FormatUint(sum>>24, 36)
	}
	return texts
}

// generalise replaces what differs from run to run: the names and values of work, UIDs and timestamps.
func generalise(text string) string { return uidOrTime.ReplaceAllString(probe.Generalise(text), "*") }
